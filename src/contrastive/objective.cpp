#include "contrastive/objective.hpp"

#include <algorithm>

#include "graph/graphs.hpp"
#include "linalg/products.hpp"
#include "training/subspace.hpp"

namespace viewfold {
namespace {

constexpr Index kSmoothingNeighbours = 3;

/// Over each row and its nearest rows in all views together, the scatter of their differences.
template <class T>
Matrix neighbour_scatter(const std::vector<MatrixOf<T>>& z) {
  const Index width = z.front().cols();
  MatrixOf<T> joined(z.front().rows(), width * std::ssize(z));
  for (Index m = 0; m < std::ssize(z); ++m) {
    joined.middleCols(m * width, width) = z[m];
  }
  const Graph near =
      directed_graph(nearest_others(ScaledView(View(std::move(joined))), kSmoothingNeighbours));
  const Graph differences = laplacian(graph_sum(near, transposed(near)));
  Matrix scatter = Matrix::Zero(width, width);
  for (const MatrixOf<T>& view : z) {
    const Matrix& rows = view.template cast<double>();
    scatter += product_tn(rows, product(differences, rows));
  }
  return scatter;
}

template <class T>
Matrix fused_scatter(std::vector<MatrixOf<T>> embedded) {
  for (std::size_t m = 1; m < embedded.size(); ++m) {
    embedded.front() += embedded[m];
  }
  return gram(embedded.front().template cast<double>());
}

template <class T>
BlockSum sum_in(const Blocks& blocks, BlockTask task, ConstBlock weights,
                const MfedchOptions& options) {
  if (task == BlockTask::loss_and_gradient) {
    return blocks.evaluate<T>(
        [&](Index /*block*/, Batch<T>& batch) { return fixed_heads(batch, options); }, weights);
  }
  if (task == BlockTask::neighbour_scatter) {
    return blocks.scatter<T>(neighbour_scatter<T>, weights);
  }
  return blocks.scatter<T>(fused_scatter<T>, weights);
}

}  // namespace

bool heads_use_float32(const Blocks& blocks, Index total_rows, Index batch_size, Index components) {
  const double work = 4 * static_cast<double>(total_rows) *
                      static_cast<double>(std::min(total_rows, batch_size) * components);
  return std::all_of(blocks.views().begin(), blocks.views().end(),
                     [&](const ScaledView& view) { return use_float32(view.source(), work); }) ||
         // Large sparse views start from float32 products too, unless they are unscaled.
         std::ranges::any_of(blocks.views(), [](const ScaledView& view) {
           return is_large(view.source()) && view.scale().maxCoeff() != 1;
         });
}

BlockSum sum_over_blocks(const Blocks& blocks, BlockTask task, ConstBlock weights,
                         const MfedchOptions& options, Index total_rows) {
  return heads_use_float32(blocks, total_rows, options.batch_size.value_or(kMfedchBlockRows),
                           weights.cols())
             ? sum_in<float>(blocks, task, weights, options)
             : sum_in<double>(blocks, task, weights, options);
}

Objective anchored_mean(std::function<BlockSum(ConstBlock)> sum, Index block_count, Matrix start,
                        std::vector<Range> columns, double anchor) {
  return [sum = std::move(sum), count = static_cast<double>(block_count), start = std::move(start),
          columns = std::move(columns), anchor](ConstBlock weights, Block gradient) {
    const BlockSum total = sum(weights);
    double value = total.loss / count;
    gradient = total.matrix / count;
    for (const Range& own : columns) {
      const auto origin = start.middleRows(own.first, own.count);
      const auto moved = weights.middleRows(own.first, own.count) - origin;
      const double penalty =
          anchor * static_cast<double>(columns.size() - 1) / origin.squaredNorm();
      value += penalty * moved.squaredNorm();
      gradient.middleRows(own.first, own.count) += 2 * penalty * moved;
    }
    return value;
  };
}

}  // namespace viewfold
