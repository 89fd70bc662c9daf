#pragma once

#include <vector>

#include "model/factors.hpp"

namespace viewfold {

/// The variational posterior of one view's weights, with its relevances, intercepts and noise.
///
/// A missing cell is a latent value, and a binary one is replaced through Böhning's bound (Seeger
/// and Bouchard 2012). Both give "working values" y, on which the updates are those of a complete
/// Gaussian view: two matrix products a sweep, and one small eigenproblem for all the columns.
class ViewPosterior {
 public:
  ViewPosterior(const View& stepped, const Preprocessor& preprocessor, bool binary, Index factors);

  [[nodiscard]] const ObservedRows& rows() const { return rows_; }
  [[nodiscard]] const FactorView& estimate() const { return estimate_; }
  /// The columns that are not constant.
  [[nodiscard]] double features() const { return features_; }
  [[nodiscard]] double observed() const { return counts_.sum(); }
  /// E[W^T W]
  [[nodiscard]] const Matrix& weight_moments() const { return weight_moments_; }

  /// Updates the weights, intercepts and noise. `moments` is E[f^T f] over the rows that have the
  /// view. Returns the view's part of the evidence bound.
  double update_weights(const Matrix& factors, const Matrix& moments);

  /// W becomes W map, and the relevances follow.
  void map_factors(const Matrix& map);

  void update_working_values(const Matrix& factors);

  /// E[W^T T W], and (y - intercepts) T W, which is 0 in a row that lacks the view.
  [[nodiscard]] Matrix precision() const;
  [[nodiscard]] Matrix linear_term() const;

 private:
  /// y^T scores
  [[nodiscard]] Matrix back_projection(const Matrix& scores) const;
  double update_noise(const Vector& residuals);

  ObservedRows rows_;  // the values of its holes are their working values
  FactorView estimate_;
  Matrix working_;        // of a binary view
  Vector counts_;         // per column, of its values; 0 for a constant column
  Vector given_squares_;  // per column, of z
  Vector squares_;        // and of y
  double features_;
  double bound_offset_ = 0;  // what Böhning's bound holds besides the squares
  Vector relevances_;        // the prior precision of each factor's weights
  Matrix weight_moments_;
};

}  // namespace viewfold
