#pragma once

#include <span>
#include <string>
#include <vector>

#include "viewfold/labels.hpp"

namespace viewfold {

/// Something known of each row, such as age or batch, whose effect is taken out of the views.
struct Covariate {
  std::string name;                 ///< unique among the covariates
  Vector values;                    ///< per row, a number or an index into `levels`; NaN is missing
  std::vector<std::string> levels;  ///< empty for numbers

  /// Text gives categories, and an unlabelled row a missing value.
  static Covariate of(std::string name, const Labels& column);
};

using Covariates = std::vector<Covariate>;

/// Keeps every level, so that a fold knows those of the other folds.
Covariates take_rows(const Covariates& covariates, std::span<const Index> chosen);

/// How a model turns one covariate into regressors: an indicator per level, a hat function per
/// knot, or else the number itself.
struct CovariateCoding {
  std::string name;                 ///< of the covariate
  std::vector<std::string> levels;  ///< of a category
  std::vector<double> knots;        ///< the few whole numbers that it took, rising
  std::vector<double> means;        ///< per regressor, on the training rows; they are subtracted
};

}  // namespace viewfold
