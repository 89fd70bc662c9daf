#pragma once

#include <optional>
#include <vector>

#include "base/parallel.hpp"

// Ridge regression with an intercept, and its predictions with a row or a group left out, from one
// Cholesky factor. With H the hat matrix and e the residuals, leaving out the rows g makes theirs
// r = (I - H_gg)^-1 e_g, and takes H_gg r off their fitted values. H is a sum over the views, and
// so is that correction.
namespace viewfold {

/// Features and targets are centred, and each row is scaled by the root of its weight.
struct RidgeProblem {
  bool dual = true;  ///< whether there is an unknown per row, and not per feature
  Matrix system;     ///< the lower triangle of the kernel, or of the features' Gram matrix
  Matrix right;      ///< the targets, or their products with the features
  double total_weight = 0;

  // Of the rows to leave out, which in a dual problem must be its first.
  std::vector<Matrix> views;              ///< their kernel rows, or their features
  Matrix targets;                         ///< a row each
  Vector roots;                           ///< of their weights
  std::vector<std::vector<Index>> units;  ///< those that leave together
};

struct RidgeFit {
  Matrix coefficients;  ///< a row per unknown
  /// The left-out rows' predictions less the intercept, without the roots of their weights: of all
  /// views, and then of each if that was asked for.
  std::vector<Matrix> held_out;
};

/// Nothing if rounding leaves the system indefinite at this ridge.
std::optional<RidgeFit> solve_ridge(const RidgeProblem& problem, double ridge, bool per_view);

}  // namespace viewfold
