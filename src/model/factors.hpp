#pragma once

#include <vector>

#include "data/scaled_view.hpp"
#include "viewfold/model.hpp"

// The factors of new rows under a fitted factor model, from whatever values each row has.
namespace viewfold {

/// Böhning's bound on the curvature of the logistic likelihood.
inline constexpr double kBinaryPrecision = 0.25;

/// Some rows of one view, with where they have no value.
struct ObservedRows {
  /// `stepped` are the rows after the preprocessor's step.
  ObservedRows(const View& stepped, const Preprocessor& preprocessor, bool binary);

  ScaledView z;        ///< 0 in a hole
  Vector present;      ///< per row, 1 if it has the view and else 0
  SparseMatrix holes;  ///< of the rows that have it; its values are free for the caller's use
  Matrix given;        ///< for a binary view, the rows as they are, with their NaN
};

/// Whether `transform` is the posterior of the factors given all views together.
bool has_joint_factors(const Model& model);

/// The posterior means, given the views that are not absent. A row with no value gets 0.
Matrix posterior_factors(const std::vector<ViewModel>& views, const Views& matched);

/// f weights^T + intercepts
Matrix predictors(const FactorView& view, ConstBlock factors);

}  // namespace viewfold
