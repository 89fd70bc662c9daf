#include "data/column_stats.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "data/dense.hpp"
#include "linalg/simd.hpp"

namespace viewfold {
namespace {

constexpr Index kBlockRows = 1024;

template <class T>
ColumnStats block_stats(const DenseData<T>& data, Range rows) {
  using Strided = Eigen::Map<const MatrixOf<T>, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;
  const Strided block(data.values + (rows.first * data.row_stride), rows.count, data.cols,
                      {data.row_stride, data.col_stride});
  // Summing distances from one of the rows avoids the cancellation that a large mean would cause.
  const Vector shift = block.row(0).template cast<double>();
  ColumnStats stats{rows.count, Vector::Zero(data.cols), Vector::Zero(data.cols), shift, shift};
  const simd::ColumnTotals totals{shift.data(), stats.mean.data(), stats.squares.data(),
                                  stats.least.data(), stats.greatest.data()};
  if (data.col_stride == 1) {
    simd::add_to_totals(block.data(), rows.count, data.cols, data.row_stride, totals);
  } else {
    constexpr Index kCopiedRows = 16;
    for (Index first = 0; first < rows.count; first += kCopiedRows) {
      const MatrixOf<T> copy = block.middleRows(first, std::min(kCopiedRows, rows.count - first));
      simd::add_to_totals(copy.data(), copy.rows(), data.cols, data.cols, totals);
    }
  }
  const auto count = static_cast<double>(rows.count);
  stats.squares -= stats.mean.cwiseAbs2() / count;
  stats.mean = shift + (stats.mean / count);
  return stats;
}

ColumnStats sparse_stats(const SparseMatrix& matrix) {
  const auto rows = static_cast<double>(matrix.rows());
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  ColumnStats stats{matrix.rows(), Vector::Zero(matrix.cols), Vector::Zero(matrix.cols),
                    Vector::Constant(matrix.cols, kInfinity),
                    Vector::Constant(matrix.cols, -kInfinity)};
  Vector zeros = Vector::Constant(matrix.cols, rows);
  for (std::size_t at = 0; at < matrix.values.size(); ++at) {
    const Index col = matrix.columns[at];
    stats.mean(col) += matrix.values[at];
    stats.least(col) = std::min(stats.least(col), matrix.values[at]);
    stats.greatest(col) = std::max(stats.greatest(col), matrix.values[at]);
    --zeros(col);
  }
  stats.mean /= rows;
  stats.squares = zeros.cwiseProduct(stats.mean.cwiseAbs2());
  for (std::size_t at = 0; at < matrix.values.size(); ++at) {
    const double deviation = matrix.values[at] - stats.mean(matrix.columns[at]);
    stats.squares(matrix.columns[at]) += deviation * deviation;
  }
  stats.least = (zeros.array() > 0).select(stats.least.cwiseMin(0), stats.least);
  stats.greatest = (zeros.array() > 0).select(stats.greatest.cwiseMax(0), stats.greatest);
  return stats;
}

bool in_mixed_units(std::vector<double> deviations) {
  constexpr double kMixedRatio = 100;
  const auto upper = deviations.begin() + (std::ssize(deviations) / 2);
  std::nth_element(deviations.begin(), upper, deviations.end());
  const double lower =
      deviations.size() % 2 == 1 ? *upper : *std::max_element(deviations.begin(), upper);
  return *std::max_element(upper, deviations.end()) > kMixedRatio * (lower + *upper) / 2;
}

}  // namespace

ColumnStats ColumnStats::of(const View& view) {
  if (const SparseMatrix* matrix = view.sparse()) {
    return sparse_stats(*matrix);
  }
  const Index blocks = ceil_div(view.rows(), kBlockRows);
  return parallel_fold(
      blocks, fold_parts(4 * view.cols()), ColumnStats{},
      [&](ColumnStats& total, Index block) {
        total.merge(with_dense(view, [&](const auto& data) {
          return block_stats(data, even_part(data.rows, blocks, block));
        }));
      },
      [](ColumnStats& total, const ColumnStats& part) { total.merge(part); });
}

void ColumnStats::merge(const ColumnStats& other) {
  if (count == 0) {
    *this = other;
    return;
  }
  const double share = static_cast<double>(other.count) / static_cast<double>(count + other.count);
  const Vector step = other.mean - mean;
  squares += other.squares + (step.cwiseAbs2() * (static_cast<double>(count) * share));
  mean += step * share;
  least = least.cwiseMin(other.least);
  greatest = greatest.cwiseMax(other.greatest);
  count += other.count;
}

Eigen::ArrayX<bool> ColumnStats::varies(bool float32) const {
  // A total such as 0.1 + 0.2 beside 0.3 is constant too; scaled up, its rounding would be a
  // feature.
  const double rounding = 4 * (float32 ? std::numeric_limits<float>::epsilon()
                                       : std::numeric_limits<double>::epsilon());
  return (greatest - least).array() > rounding * greatest.array().abs();
}

Vector column_factors(const ColumnStats& stats, Scale scale, double damping, bool float32,
                      std::string_view name) {
  const Eigen::ArrayX<bool> varies = stats.varies(float32);
  const Vector deviation =
      varies.select(stats.squares / static_cast<double>(stats.count), 0).cwiseSqrt();
  if (!varies.any()) {
    fail("view '{}' is constant: all of its {} rows are the same; leave the view out", name,
         stats.count);
  }
  std::vector<double> deviations;
  std::copy_if(deviation.begin(), deviation.end(), std::back_inserter(deviations),
               [](double value) { return value > 0; });
  constexpr double kExtreme = 1e100;
  if (!stats.finite() || deviation.maxCoeff() > kExtreme || deviation.maxCoeff() < 1 / kExtreme) {
    fail("view '{}' varies by more than 1e100 or by less than 1e-100; rescale it", name);
  }
  if (scale == Scale::automatic) {
    scale = in_mixed_units(std::move(deviations)) ? Scale::feature : Scale::view;
  }
  Vector factors = (deviation.array() > 0).cast<double>();
  if (scale == Scale::feature) {
    factors = (deviation.array() > 0).select(deviation.cwiseInverse(), 0);
  }
  if (scale == Scale::soft) {
    const double floor = deviation.squaredNorm() / (2 * factors.sum());
    factors.array() *= (deviation.array().square() + floor).rsqrt();
  }
  if (scale != Scale::none) {
    factors /= factors.cwiseProduct(deviation).norm();
  }
  if (damping > 0) {
    const Vector variances = factors.cwiseProduct(deviation).cwiseAbs2();
    const double mean = variances.sum() / static_cast<double>((deviation.array() > 0).count());
    const Vector quieter = (1 + (damping / mean * variances.array())).inverse();
    // The view as a whole keeps its size.
    factors.array() *=
        quieter.array() * std::sqrt(variances.sum() / variances.dot(quieter.cwiseAbs2()));
  }
  return factors;
}

}  // namespace viewfold
