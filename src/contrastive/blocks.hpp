#pragma once

#include <functional>
#include <vector>

#include "contrastive/heads.hpp"
#include "core/scaled_view.hpp"
#include "viewfold/distributed.hpp"

namespace viewfold {

/// The views, with their rows dealt once into blocks. A row's negatives come from its own block,
/// which makes the loss linear in n and a sum that can be split. Weights are stacked by view.
class Blocks {
 public:
  Blocks(std::vector<ScaledView> views, BlockPlan plan);

  [[nodiscard]] Index count() const { return std::ssize(blocks_); }
  [[nodiscard]] const std::vector<ScaledView>& views() const { return views_; }
  [[nodiscard]] const std::vector<Range>& columns() const { return columns_; }

  /// Per view, the block's embedded rows, at unit length if `unit`.
  template <class T>
  [[nodiscard]] std::vector<MatrixOf<T>> embed(Index block, ConstBlockOf<T> weights,
                                               bool unit) const;

  template <class T>
  using Heads = std::function<double(Index block, Batch<T>& batch)>;

  /// The sum of `heads` over the blocks, and its gradient.
  template <class T>
  [[nodiscard]] BlockSum evaluate(const Heads<T>& heads, ConstBlock weights) const;

  /// The total of what `add` adds for each block to a matrix of the given shape.
  [[nodiscard]] BlockSum sum(Index rows, Index cols,
                             const std::function<void(BlockSum&, Index block)>& add) const;

 private:
  [[nodiscard]] RowSet rows(Index block) const { return RowSet(order_).part(blocks_[block]); }

  std::vector<ScaledView> views_;
  std::vector<Range> columns_;
  std::vector<Index> order_;
  std::vector<Range> blocks_;
};

}  // namespace viewfold
