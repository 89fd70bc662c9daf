#include "contrastive/blocks.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/dense.hpp"
#include "training/training_set.hpp"

namespace viewfold {

BlockPlan plan_blocks(Index rows, std::optional<Index> block_rows, Index seed) {
  const Index batch_size = block_rows.value_or(kMfedchBlockRows);
  if (rows < 1 || batch_size < 1) {
    fail("blocks need at least one row and a batch_size of at least 1");
  }
  BlockPlan plan{.order = Random(seed).permutation(rows)};
  const Index count = ceil_div(rows, batch_size);
  for (Index block = 0; block < count; ++block) {
    const Range own = even_part(rows, count, block);
    std::sort(plan.order.begin() + own.first, plan.order.begin() + own.end());
    plan.sizes.push_back(own.count);
  }
  return plan;
}

Blocks::Blocks(std::vector<ScaledView> views, BlockPlan plan,
               const std::vector<std::int32_t>& groups)
    : views_(std::move(views)),
      columns_(columns_of(views_)),
      order_(std::move(plan.order)),
      blocks_(side_by_side(plan.sizes)) {
  for (std::size_t at = 0; at < groups.size(); ++at) {
    row_groups_.push_back(groups[order_[at]]);
  }
}

std::vector<Range> Blocks::groups(Index components) const {
  constexpr Index kLeastBlocks = 32;
  Index parts = std::max<Index>(count() / kLeastBlocks, 1);
  if (parts > 1) {
    // Each group is another pass over a mapped file, so they are as few as keeps their embedded
    // rows within an eighth of the dense data and a quarter of the spare memory.
    double data = 1;
    double embedded = 0;
    for (const ScaledView& view : views_) {
      const auto rows = static_cast<double>(view.rows() * (view.source().is_float32() ? 4 : 8));
      data += view.source().is_sparse() ? 0 : rows * static_cast<double>(view.cols());
      embedded += rows * static_cast<double>(components);
    }
    constexpr double kReserved = 400e6;  // mostly OpenBLAS's buffers, which count against a ulimit
    const double spare = std::max(memory_limit() - kReserved, 1.0);
    const double needed = std::ceil(embedded / std::min(data / 8, spare / 4));
    parts = std::min(parts, static_cast<Index>(needed));
  }
  std::vector<Range> runs;
  runs.reserve(parts);
  for (Index part = 0; part < parts; ++part) {
    runs.push_back(even_part(count(), parts, part));
  }
  return runs;
}

/// The embedded rows of a group of blocks. A block's rows lie all over the views, but a group's are
/// read front to back, which a file larger than memory can serve at the speed of its disk.
template <class T>
class Blocks::EmbeddedGroup {
 public:
  EmbeddedGroup(const Blocks& blocks, Range group, const MatrixOf<T>& weights)
      : blocks_(&blocks),
        rows_(blocks.order_.begin() + blocks.blocks_[group.first].first,
              blocks.order_.begin() + blocks.blocks_[group.end() - 1].end()),
        scores_(blocks.views_.size()) {
    std::sort(rows_.begin(), rows_.end());
    parallel_for(std::ssize(scores_), [&](Index m) {
      const Range own = blocks.columns_[m];
      scores_[m].resize(std::ssize(rows_), weights.cols());
      blocks.views_[m].template project<T>(rows_, weights.middleRows(own.first, own.count),
                                           scores_[m]);
    });
  }

  /// Where the block's rows are held.
  [[nodiscard]] std::vector<Index> places(Index block) const {
    const Range own = blocks_->blocks_[block];
    std::vector<Index> found = index_run(own.first, own.count);
    for (Index& place : found) {
      place = std::lower_bound(rows_.begin(), rows_.end(), blocks_->order_[place]) - rows_.begin();
    }
    return found;
  }

  [[nodiscard]] std::vector<MatrixOf<T>> take(const std::vector<Index>& places) const {
    std::vector<MatrixOf<T>> taken(scores_.size());
    for (std::size_t m = 0; m < taken.size(); ++m) {
      taken[m].resize(std::ssize(places), scores_[m].cols());
      for (Index row = 0; row < taken[m].rows(); ++row) {
        taken[m].row(row) = scores_[m].row(places[row]);
      }
    }
    return taken;
  }

  [[nodiscard]] std::vector<MatrixOf<T>> unit_rows(Index block) const {
    std::vector<MatrixOf<T>> embedded = take(places(block));
    for (MatrixOf<T>& view : embedded) {
      to_unit_rows(view);
    }
    return embedded;
  }

  /// Replaces a block's embedded rows by the gradient with respect to them.
  void put_gradient(const std::vector<Index>& places, Batch<T>& batch) {
    parallel_for(std::ssize(scores_), [&](Index m) {
      const MatrixOf<T> gradient = batch.take_gradient(m);
      for (Index row = 0; row < gradient.rows(); ++row) {
        scores_[m].row(places[row]) = gradient.row(row);
      }
    });
  }

  /// Carries those gradients back to the stacked weights.
  void add_gradient(Matrix& total) const {
    parallel_for(std::ssize(scores_), [&](Index m) {
      const Range own = blocks_->columns_[m];
      total.middleRows(own.first, own.count) +=
          blocks_->views_[m].template back_projection<T>(rows_, scores_[m]);
    });
  }

 private:
  const Blocks* blocks_;
  std::vector<Index> rows_;  // rising
  std::vector<MatrixOf<T>> scores_;
};

std::vector<Matrix> Blocks::embed(Index block, ConstBlock weights) const {
  return EmbeddedGroup<double>(*this, {block, 1}, weights).unit_rows(block);
}

template <class T>
BlockSum Blocks::evaluate(const Heads<T>& heads, ConstBlock weights) const {
  const MatrixOf<T> own_weights = weights.cast<T>();
  BlockSum total{0, Matrix::Zero(weights.rows(), weights.cols())};
  for (const Range& group : groups(weights.cols())) {
    EmbeddedGroup<T> embedded_group(*this, group, own_weights);
    Vector losses(group.count);
    parallel_for(group.count, [&](Index member) {
      const std::vector<Index> places = embedded_group.places(group.first + member);
      Batch<T> batch(embedded_group.take(places));
      if (const Range own = blocks_[group.first + member]; !row_groups_.empty()) {
        batch.groups = std::span(row_groups_).subspan(own.first, own.count);
      }
      losses(member) = heads(group.first + member, batch);
      embedded_group.put_gradient(places, batch);
    });
    total.loss += losses.sum();
    embedded_group.add_gradient(total.matrix);
  }
  return total;
}

template <class T>
BlockSum Blocks::scatter(const Scatter<T>& of_block, ConstBlock weights) const {
  const MatrixOf<T> own_weights = weights.cast<T>();
  const Matrix zero = Matrix::Zero(weights.cols(), weights.cols());
  BlockSum total{0, zero};
  for (const Range& group : groups(weights.cols())) {
    const EmbeddedGroup<T> embedded_group(*this, group, own_weights);
    total.matrix += parallel_sum(group.count, zero, [&](Matrix& sum, Index member) {
      sum += of_block(embedded_group.unit_rows(group.first + member));
    });
  }
  return total;
}

template BlockSum Blocks::scatter<float>(const Scatter<float>&, ConstBlock) const;
template BlockSum Blocks::scatter<double>(const Scatter<double>&, ConstBlock) const;
template BlockSum Blocks::evaluate<float>(const Heads<float>&, ConstBlock) const;
template BlockSum Blocks::evaluate<double>(const Heads<double>&, ConstBlock) const;

}  // namespace viewfold
