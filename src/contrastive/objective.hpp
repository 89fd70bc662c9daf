#pragma once

#include <functional>
#include <vector>

#include "contrastive/heads.hpp"
#include "core/scaled_view.hpp"

namespace viewfold {

/// A loss of the views' stacked weights. It overwrites `gradient` and returns the value.
using Objective = std::function<double(ConstBlock weights, Block gradient)>;

/// The views, with their rows dealt once into near-equal blocks. A row's negatives come from its
/// own block, which makes the loss linear in n and a sum that can be split.
class Blocks {
 public:
  Blocks(std::vector<ScaledView> views, Index batch_size, Index seed);

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] const std::vector<Range>& columns() const { return columns_; }

  /// Whether the heads should run in float32.
  [[nodiscard]] bool single(Index components) const;

  /// Per view, the block's embedded rows at unit length.
  [[nodiscard]] std::vector<Matrix> unit_rows(Index block, ConstBlock weights) const;

  template <class T>
  using Heads = std::function<double(Index block, Batch<T>& batch)>;

  /// The mean of `heads` over the blocks, and its gradient.
  template <class T>
  double evaluate(const Heads<T>& heads, ConstBlock weights, Block gradient) const;

  /// Y^T Y for the fused embedding Y = sum_m Z_m P_m.
  [[nodiscard]] Matrix fused_scatter(ConstBlock weights) const;

 private:
  [[nodiscard]] RowSet rows(Index block) const;

  /// Fills `unit` and returns the factors that scaled its rows.
  template <class T>
  VectorOf<T> embed(Index block, std::size_t m, ConstBlockOf<T> weights, MatrixOf<T>& unit) const;

  std::vector<ScaledView> views_;
  std::vector<Range> columns_;
  Index count_;
  std::vector<Index> order_;
};

/// Both heads, for the sample losses that are plain functions of the weights: cmc and simclr.
Objective dual_heads(const Blocks& blocks, const MfedchOptions& options);

/// `loss` plus anchor (V - 1) sum_m |P_m - P0_m|^2 / |P0_m|^2.
Objective anchored(Objective loss, Matrix start, std::vector<Range> columns, double anchor);

}  // namespace viewfold
