#include "cluster/spectral.hpp"

#include <algorithm>
#include <cmath>

#include "data/dense.hpp"
#include "linalg/chebyshev.hpp"
#include "training/principal_axes.hpp"

namespace viewfold {

Eigenpairs laplacian_eigenpairs(const Graph& laplacian, Index count, double tolerance) {
  Matrix block = random_start(laplacian.rows(), krylov_width(count));
  return lowest_eigenpairs([&](ConstBlock x) { return product(laplacian, x); }, block, count,
                           {.ceiling = 2, .tolerance = tolerance})
      .pairs;
}

Matrix on_unit_sphere(Matrix rows) {
  normalise_rows<double>(rows, 1e-150);
  return rows;
}

Matrix joined_columns(const std::vector<Matrix>& parts) {
  Index width = 0;
  for (const Matrix& part : parts) {
    width += part.cols();
  }
  Matrix joined(parts.front().rows(), width);
  Index first = 0;
  for (const Matrix& part : parts) {
    joined.middleCols(first, part.cols()) = part;
    first += part.cols();
  }
  return joined;
}

ScaledView rows_of_matrix(const Matrix& matrix) {
  return ScaledView(View(dense_data<double>(matrix)));
}

Matrix leading_scores(const ScaledView& rows, Index count) {
  const Index side = std::min(rows.rows(), rows.cols());
  count = std::min(count, side);
  const bool direct = side <= std::max<Index>(400, 4 * count);
  if (direct && side == rows.cols()) {
    const Matrix dense = rows.load(rows.all_rows());
    return product(dense, leading_eigenpairs(gram(dense), count).vectors);
  }
  const auto apply = [&](ConstBlock block) {
    return rows.project(rows.back_projection(rows.all_rows(), block));
  };
  const Eigenpairs pairs =
      direct ? leading_eigenpairs(rows.outer_gram(false), count)
             : krylov_eigenpairs(apply, apply(random_start(rows.rows(), count + 8)), count,
                                 {.tolerance = 1e-3, .most_products = 3})
                   .pairs;
  return pairs.vectors * pairs.values.cwiseMax(0).cwiseSqrt().asDiagonal();
}

Partition by_falling_size(Partition labels) {
  std::vector<Index> sizes(std::ranges::max(labels) + 1);
  std::vector<std::int32_t> order;
  for (const std::int32_t label : labels) {
    if (label != kNoCluster && sizes[label]++ == 0) {
      order.push_back(label);
    }
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::int32_t own) { return sizes[own]; });
  std::vector<std::int32_t> number(sizes.size());
  for (std::int32_t place = 0; place < std::ssize(order); ++place) {
    number[order[place]] = place;
  }
  std::ranges::transform(labels, labels.begin(),
                         [&](std::int32_t own) { return own == kNoCluster ? own : number[own]; });
  return labels;
}

SparseMatrix scaled_indicator(const std::vector<Partition>& partitions, Index clusters) {
  SparseMatrix indicator{.cols = clusters * std::ssize(partitions)};
  Vector sizes = Vector::Zero(indicator.cols);
  for (std::size_t row = 0; row < partitions.front().size(); ++row) {
    for (Index at = 0; at < std::ssize(partitions); ++at) {
      indicator.columns.push_back(static_cast<std::int32_t>(at * clusters) + partitions[at][row]);
      ++sizes(indicator.columns.back());
    }
    indicator.starts.push_back(std::ssize(indicator.columns));
  }
  for (const std::int32_t column : indicator.columns) {
    indicator.values.push_back(1 / std::sqrt(sizes(column)));
  }
  return indicator;
}

}  // namespace viewfold
