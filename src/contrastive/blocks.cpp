#include "contrastive/blocks.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/random.hpp"
#include "core/training_set.hpp"

namespace viewfold {

BlockPlan plan_blocks(Index rows, Index batch_size, Index seed) {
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

Blocks::Blocks(std::vector<ScaledView> views, BlockPlan plan)
    : views_(std::move(views)),
      columns_(columns_of(views_)),
      order_(std::move(plan.order)),
      blocks_(side_by_side(plan.sizes)) {}

template <class T>
std::vector<MatrixOf<T>> Blocks::embed(Index block, ConstBlockOf<T> weights, bool unit) const {
  std::vector<MatrixOf<T>> embedded(views_.size());
  for (std::size_t m = 0; m < views_.size(); ++m) {
    embedded[m].resize(blocks_[block].count, weights.cols());
    views_[m].project<T>(rows(block), weights.middleRows(columns_[m].first, columns_[m].count),
                         embedded[m]);
    if (unit) {
      to_unit_rows(embedded[m]);
    }
  }
  return embedded;
}

BlockSum Blocks::sum(Index rows, Index cols,
                     const std::function<void(BlockSum&, Index)>& add) const {
  return parallel_fold(count(), fold_parts(rows * cols), BlockSum{0, Matrix::Zero(rows, cols)}, add,
                       [](BlockSum& total, const BlockSum& part) {
                         total.loss += part.loss;
                         total.matrix += part.matrix;
                       });
}

template <class T>
BlockSum Blocks::evaluate(const Heads<T>& heads, ConstBlock weights) const {
  const MatrixOf<T> own_weights = weights.cast<T>();
  return sum(weights.rows(), weights.cols(), [&](BlockSum& total, Index block) {
    Batch<T> batch(embed<T>(block, own_weights, false));
    total.loss += heads(block, batch);
    parallel_for(std::ssize(views_), [&](Index m) {
      MatrixOf<T> own = MatrixOf<T>::Zero(columns_[m].count, weights.cols());
      views_[m].back_project<T>(rows(block), batch.take_gradient(m), own);
      total.matrix.middleRows(columns_[m].first, own.rows()) += own.template cast<double>();
    });
  });
}

template std::vector<MatrixF> Blocks::embed<float>(Index, ConstBlockOf<float>, bool) const;
template std::vector<Matrix> Blocks::embed<double>(Index, ConstBlock, bool) const;
template BlockSum Blocks::evaluate<float>(const Heads<float>&, ConstBlock) const;
template BlockSum Blocks::evaluate<double>(const Heads<double>&, ConstBlock) const;

}  // namespace viewfold
