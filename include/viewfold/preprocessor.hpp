#pragma once

#include <cstdint>

#include "viewfold/covariates.hpp"

namespace viewfold {

/// What the option `preprocess` does to a view's values. All but `clr` keep zeros at zero.
enum class Step : std::uint8_t {
  none,
  sqrt,       ///< sign(x) sqrt(|x|)
  log,        ///< sign(x) log(1 + |x|)
  clr,        ///< centred log-ratio: log(x + pseudocount), minus its mean over the row
  tfidf,      ///< x idf, with each row then scaled to length 1
  sqrt_tfidf  ///< `sqrt`, then `tfidf`
};

/// Takes a view's rows x to z = (step(x) - regressors effects - mean) * scale, with z = 0 where x
/// is missing. It is learned on the training rows.
struct Preprocessor {
  Vector mean;             ///< per column, after the step
  Vector scale;            ///< a factor per column; 0 for a column that was constant
  Step step = Step::none;  ///< comes first
  double pseudocount = 0;  ///< for `clr`: the least positive training value, or 1 if that is less
  Vector idf;              ///< for tf-idf, per column: 1 + log((1 + rows) / (1 + nonzero rows))
  std::vector<CovariateCoding> covariates;  ///< give the regressors; the same for every view
  Matrix effects;                           ///< a row per regressor and a column per column
};

}  // namespace viewfold
