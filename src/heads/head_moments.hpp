#pragma once

#include <vector>

#include "base/parallel.hpp"
#include "data/scaled_view.hpp"
#include "viewfold/model.hpp"

namespace viewfold {

/// A wider embedding gets a head without a covariance: the nearest class mean.
inline constexpr Index kWidestCovariance = 2500;

/// The labels of some rows, as the head learns them.
struct HeadTargets {
  std::vector<std::int32_t> codes;  ///< per row, among the head's classes; empty for numbers
  Index classes = 0;
  Vector values;   ///< per row, for numbers
  Vector weights;  ///< per row

  /// `labels` may lack some of `all`. `weights` may be empty. An unlabelled row gets weight 0.
  static HeadTargets of(const Labels& labels, const Labels& all, bool numbers,
                        const Vector& weights);

  [[nodiscard]] HeadTargets take_rows(RowSet rows) const;

  /// Sums rows with their weights: by class, or as they are and times their values.
  [[nodiscard]] SparseMatrix mix() const;
};

/// Makes zero each row that is NaN for lack of a view, and its weight.
Matrix without_absent(Matrix rows, Vector& weights);

/// Weighted sums over embedded rows e: all that a linear head needs to know of them.
struct HeadMoments {
  Vector totals;        ///< mix 1
  Matrix sums;          ///< mix e
  Matrix products;      ///< the lower triangle of the sum of e^T e; empty if it is too wide
  double squares = 0;   ///< its trace
  double features = 0;  ///< how many columns that trace is spread over

  static HeadMoments of(const Matrix& embedded, const HeadTargets& targets);

  /// A factor of -1 takes those rows out again.
  void add(const HeadMoments& other, double factor = 1);
};

/// Linear discriminant analysis for classes, and ridge regression for numbers, at any shrinkage of
/// the covariance.
class HeadSolver {
 public:
  HeadSolver(const HeadMoments& moments, bool numbers);

  /// The outputs lack the baseline, and are right only up to a gain. For classes there are two
  /// heads: by the distance to each mean, and by the product with it. With many columns a mean's
  /// own length is mostly noise, and the second does better.
  [[nodiscard]] std::vector<LinearHead> solve(double shrinkage) const;

 private:
  bool numbers_;
  Vector totals_;
  Eigen::RowVectorXd mean_;
  Matrix directions_;  // a row per class, its centred mean; or the covariance with the number
  Matrix covariance_;  // with a mean variance of 1; empty stands for the identity
  double unit_ = 1;    // of the squared distances
};

}  // namespace viewfold
