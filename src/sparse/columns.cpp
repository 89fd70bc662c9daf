#include "sparse/columns.hpp"

#include <cmath>

#include "data/dense.hpp"
#include "linalg/simd.hpp"

namespace viewfold {
namespace {

constexpr Index kSmallView = Index{1} << 22;  // numbers; a larger one is not copied
constexpr Index kGatheredRows = 8192;

Index rows_per_task(const ScaledView& view) {
  constexpr Index kNumbersPerTask = Index{1} << 20;
  return std::max<Index>(64, kNumbersPerTask / view.cols());
}

const DenseData<double>* if_stored_by_row(const ScaledView& view) {
  const auto* stored = std::get_if<DenseData<double>>(&view.source().data());
  return stored != nullptr && stored->col_stride == 1 ? stored : nullptr;
}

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
    : view_(std::move(view)), longest_(std::sqrt(squares.maxCoeff())) {
  for (Index col = 0; col < squares.size(); ++col) {
    if (squares(col) > 0) {
      varying_.push_back(col);
    }
  }
  if (view_.sparse() != nullptr) {
    by_column_ = transposed(view_.sparse()->entries);
  } else if (if_stored_by_row(view_) == nullptr && view_.rows() * view_.cols() <= kSmallView) {
    view_ = ScaledView(View(view_.load(view_.all_rows())));
  }
  if (const DenseData<double>* stored = if_stored_by_row(view_)) {
    by_row_ = stored->values;
    row_stride_ = stored->row_stride;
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
  if (by_row_ == nullptr) {
    return view_.project(Matrix(weights));
  }
  const Vector factors = view_.scale().cwiseProduct(weights);
  Vector scores(view_.rows());
  parallel_ranges(view_.rows(), rows_per_task(view_), [&](Range rows) {
    for (Index row = rows.first; row < rows.end(); ++row) {
      const Eigen::Map<const Vector> values(by_row_ + (row * row_stride_), view_.cols());
      scores(row) = (values - view_.mean()).dot(factors);
    }
  });
  return scores;
}

Vector Columns::products(const Vector& scores) const {
  if (by_row_ == nullptr) {
    return view_.back_projection(view_.all_rows(), Matrix(scores));
  }
  const Index parts = ceil_div(view_.rows(), rows_per_task(view_));
  return parallel_sum<Vector>(parts, Vector::Zero(view_.cols()), [&](Vector& own, Index part) {
    const Range rows = even_part(view_.rows(), parts, part);
    simd::WeightedRows<double> few{};
    for (Index first = rows.first; first < rows.end(); first += few.count) {
      few.weights = &scores(first);
      few.count = std::min(simd::WeightedRows<double>::kMost, rows.end() - first);
      for (Index at = 0; at < few.count; ++at) {
        few.rows[at] = by_row_ + ((first + at) * row_stride_);
      }
      simd::add_rows(few, view_.mean().data(), view_.scale().data(), view_.cols(), own.data());
    }
  });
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
