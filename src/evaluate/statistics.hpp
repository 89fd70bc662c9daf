#pragma once

#include <span>
#include <vector>

#include "viewfold/evaluate.hpp"

namespace viewfold {

double mean_of(std::span<const double> values);

/// The sample variance of two or more values.
double variance_of(std::span<const double> values);

/// P(|T| > t) under Student's distribution.
double two_sided_p(double t, Index freedom);

/// Collects paired differences row by row over splits, for the error of their mean that comes from
/// having these test rows and not others.
class RowDifferences {
 public:
  /// Rows of one group count as one observation.
  RowDifferences(Index n_samples, const Labels& groups);

  /// `a` and `b` hold a value for each of `rows`.
  void add(std::span<const Index> rows, const Vector& a, const Vector& b);

  [[nodiscard]] double mean() const;
  [[nodiscard]] double variance_of_mean() const;

 private:
  const Labels& groups_;
  Vector sums_;
  Vector counts_;
};

/// Tests per-split differences, allowing for the rows that the splits share. `row_variance`, where
/// the metric has one, is RowDifferences::variance_of_mean. docs/evaluation.md has the formula.
Difference paired_test(std::span<const double> differences, double test_to_train,
                       std::optional<double> row_variance);

}  // namespace viewfold
