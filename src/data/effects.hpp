#pragma once

#include <vector>

#include "viewfold/preprocessor.hpp"
#include "viewfold/view.hpp"

// The effects of covariates on a view's columns, by least squares.
namespace viewfold {

/// Refuses covariates that are damaged, or that would leave nothing of the views.
std::vector<CovariateCoding> coding_of(const Covariates& covariates);

/// A row per row of `view`, from its covariates, and centred. A missing covariate gives zeros, and
/// so does a level that no training row had. Refuses one that is absent, or a level that is new.
Matrix regressors_of(const std::vector<CovariateCoding>& codings, const View& view);

/// Sets the codings and the effects, from each column's own values. The scale becomes 0 for a
/// column that the covariates explain whole, and 1 for the others.
void learn_effects(Preprocessor& preprocessor, const View& view);

}  // namespace viewfold
