#pragma once

#include <functional>
#include <vector>

#include "contrastive/heads.hpp"
#include "data/scaled_view.hpp"
#include "viewfold/distributed.hpp"

namespace viewfold {

/// The views, with their rows dealt once into blocks. A row's negatives come from its own block,
/// which makes the loss linear in n and a sum that can be split. Weights are stacked by view.
class Blocks {
 public:
  /// `groups` are empty, or one per row.
  Blocks(std::vector<ScaledView> views, BlockPlan plan,
         const std::vector<std::int32_t>& groups = {});

  [[nodiscard]] Index count() const { return std::ssize(blocks_); }
  [[nodiscard]] const std::vector<ScaledView>& views() const { return views_; }
  [[nodiscard]] const std::vector<Range>& columns() const { return columns_; }

  /// Per view, the block's embedded rows at unit length.
  [[nodiscard]] std::vector<Matrix> embed(Index block, ConstBlock weights) const;

  template <class T>
  using Heads = std::function<double(Index block, Batch<T>& batch)>;

  /// The sum of `heads` over the blocks, and its gradient.
  template <class T>
  [[nodiscard]] BlockSum evaluate(const Heads<T>& heads, ConstBlock weights) const;

  template <class T>
  using Scatter = std::function<Matrix(std::vector<MatrixOf<T>> unit_rows)>;

  /// The sum over the blocks of a d x d matrix made from their embedded rows.
  template <class T>
  [[nodiscard]] BlockSum scatter(const Scatter<T>& of_block, ConstBlock weights) const;

 private:
  template <class T>
  class EmbeddedGroup;

  /// Runs of blocks whose rows are embedded together.
  [[nodiscard]] std::vector<Range> groups(Index components) const;

  std::vector<ScaledView> views_;
  std::vector<Range> columns_;
  std::vector<Index> order_;
  std::vector<Range> blocks_;
  std::vector<std::int32_t> row_groups_;  // in the order of order_
};

}  // namespace viewfold
