#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "viewfold/error.hpp"
#include "viewfold/labels.hpp"
#include "viewfold/view.hpp"

// Seeded data and comparisons for the numerical tests.
namespace viewfold::testing {

inline Matrix noise(Index rows, Index cols, Index seed) {
  Random random(seed);
  return Matrix::NullaryExpr(rows, cols, [&] { return (2 * random.uniform()) - 1; });
}

inline Matrix unit_rows(const Matrix& rows) { return rows.rowwise().normalized(); }

inline Labels cyclic_labels(Index rows, Index classes) {
  std::vector<double> numbers(rows);
  for (Index row = 0; row < rows; ++row) {
    numbers[row] = static_cast<double>(row % classes);
  }
  return Labels::from_numbers(numbers);
}

/// Views that share a few sources, which depend on the class that cyclic_labels gives.
inline Views related_views(Index rows, const std::vector<Index>& widths, Index classes,
                           Index seed) {
  constexpr Index kSources = 4;
  Matrix sources = noise(rows, kSources, seed);
  const Matrix centres = 2 * noise(classes, kSources, 99);
  for (Index row = 0; row < rows; ++row) {
    sources.row(row) += centres.row(row % classes);
  }
  Views views;
  for (const Index width : widths) {
    const Index m = std::ssize(views);
    views.emplace_back(Matrix(sources.lazyProduct(noise(kSources, width, 100 + m)) +
                              (0.5 * noise(rows, width, (10 * seed) + m + 200))));
  }
  return views;
}

/// About `share` of the entries, and zeros elsewhere.
inline Matrix thinned(const Matrix& dense, double share) {
  return (noise(dense.rows(), dense.cols(), 77).array().abs() < share).select(dense, 0);
}

inline SparseMatrix sparse_copy(const Matrix& dense) {
  std::vector<SparseEntry> entries;
  for (std::int32_t row = 0; row < dense.rows(); ++row) {
    for (std::int32_t col = 0; col < dense.cols(); ++col) {
      if (dense(row, col) != 0) {
        entries.push_back({row, col, dense(row, col)});
      }
    }
  }
  return sparse_from_entries(dense.rows(), dense.cols(), entries);
}

/// Equal to within `tolerance` of the largest expected entry.
inline ::testing::AssertionResult close(const Matrix& actual, const Matrix& expected,
                                        double tolerance) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) {
    return ::testing::AssertionFailure() << actual.rows() << " x " << actual.cols() << " is not "
                                         << expected.rows() << " x " << expected.cols();
  }
  const double error = (actual - expected).cwiseAbs().maxCoeff() / expected.cwiseAbs().maxCoeff();
  if (actual.allFinite() && error <= tolerance) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "relative error " << error << " above " << tolerance;
}

inline Matrix central_differences(const std::function<double(const Matrix&)>& loss, Matrix at,
                                  double step = 1e-6) {
  Matrix slope(at.rows(), at.cols());
  for (Index index = 0; index < at.size(); ++index) {
    const double value = at(index);
    at(index) = value + step;
    const double above = loss(at);
    at(index) = value - step;
    slope(index) = (above - loss(at)) / (2 * step);
    at(index) = value;
  }
  return slope;
}

/// The message of the InputError that `action` throws, or "" if it throws none.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

inline ::testing::AssertionResult refuses(const std::function<void()>& action,
                                          const std::string& words) {
  const std::string message = refusal(action);
  return message.find(words) != std::string::npos ? ::testing::AssertionSuccess()
                                                  : ::testing::AssertionFailure()
                                                        << "'" << message << "' does not say '"
                                                        << words << "'";
}

}  // namespace viewfold::testing
