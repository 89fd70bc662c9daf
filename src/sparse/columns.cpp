#include "sparse/columns.hpp"

#include <cmath>
#include <numeric>

#include "data/dense.hpp"

namespace viewfold {
namespace {

constexpr Index kSmallView = Index{1} << 22;  // numbers; a pass over more is worth several threads
constexpr Index kGatheredRows = 8192;

}  // namespace

double SparseWeights::dot(const SparseWeights& other) const {
  double sum = 0;
  std::size_t theirs = 0;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    while (theirs < other.columns.size() && other.columns[theirs] < columns[at]) {
      ++theirs;
    }
    if (theirs < other.columns.size() && other.columns[theirs] == columns[at]) {
      sum += values[at] * other.values[theirs];
    }
  }
  return sum;
}

Columns::Columns(ScaledView view, const Vector& squares)
    : view_(std::move(view)),
      small_(view_.sparse() == nullptr && view_.rows() * view_.cols() <= kSmallView),
      longest_(std::sqrt(squares.maxCoeff())) {
  for (Index col = 0; col < squares.size(); ++col) {
    if (squares(col) > 0) {
      varying_.push_back(col);
    }
  }
  const auto* stored = std::get_if<DenseData<double>>(&view_.source().data());
  if (view_.sparse() != nullptr) {
    by_column_ = transposed(view_.sparse()->entries);
  } else if (small_ && (stored == nullptr || stored->col_stride != 1)) {
    view_ = ScaledView(View(view_.load(view_.all_rows())));
  }
}

Vector Columns::times(const SparseWeights& weights) const {
  const std::vector<Index>& chosen = weights.columns;
  Vector scores = Vector::Zero(view_.rows());
  if (view_.sparse() != nullptr) {
    double offset = 0;
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      add_sparse_row(by_column_, chosen[at], weights.values[at], scores.data());
      offset += weights.values[at] * view_.sparse()->offset(chosen[at]);
    }
    return scores.array() - offset;
  }
  const Vector means = view_.mean()(chosen);
  const Vector factors = view_.scale()(chosen).cwiseProduct(
      Eigen::Map<const Vector>(weights.values.data(), means.size()));
  with_dense(view_.source(), [&](const auto& data) {
    parallel_ranges(data.rows, kGatheredRows, [&](Range rows) {
      for (Index at = 0; at < means.size(); ++at) {
        for (Index row = rows.first; row < rows.end(); ++row) {
          scores(row) += (data(row, chosen[at]) - means(at)) * factors(at);
        }
      }
    });
  });
  return scores;
}

Vector Columns::times(const Vector& weights) const {
  if (!small_) {
    return view_.project(Matrix(weights));
  }
  const auto& data = std::get<DenseData<double>>(view_.source().data());
  const Vector factors = view_.scale().cwiseProduct(weights);
  Vector scores(data.rows);
  for (Index row = 0; row < data.rows; ++row) {
    const Eigen::Map<const Vector> values(data.values + (row * data.row_stride), data.cols);
    scores(row) = (values - view_.mean()).dot(factors);
  }
  return scores;
}

Vector Columns::products(const Vector& scores) const {
  if (!small_) {
    return view_.back_projection(view_.all_rows(), Matrix(scores));
  }
  SparseMatrix mix{.cols = scores.size(),
                   .starts = {0, scores.size()},
                   .columns = std::vector<std::int32_t>(scores.size()),
                   .values = {scores.begin(), scores.end()}};
  std::iota(mix.columns.begin(), mix.columns.end(), 0);
  return view_.combine(mix, {0, 1}).transpose();
}

Vector Columns::products(const Vector& scores, const std::vector<Index>& chosen) const {
  const Index count = std::ssize(chosen);
  if (view_.sparse() != nullptr) {
    Vector sums = -scores.sum() * view_.sparse()->offset(chosen);
    for (Index at = 0; at < count; ++at) {
      for (auto entry = by_column_.starts[chosen[at]]; entry < by_column_.starts[chosen[at] + 1];
           ++entry) {
        sums(at) += by_column_.values[entry] * scores(by_column_.columns[entry]);
      }
    }
    return sums;
  }
  const Vector means = view_.mean()(chosen);
  const Index parts = ceil_div(view_.rows(), kGatheredRows);
  const auto sums = parallel_sum<Vector>(parts, Vector::Zero(count), [&](Vector& own, Index part) {
    const Range rows = even_part(view_.rows(), parts, part);
    with_dense(view_.source(), [&](const auto& data) {
      for (Index row = rows.first; row < rows.end(); ++row) {
        for (Index at = 0; at < count; ++at) {
          own(at) += (data(row, chosen[at]) - means(at)) * scores(row);
        }
      }
    });
  });
  return sums.cwiseProduct(view_.scale()(chosen));
}

}  // namespace viewfold
