#pragma once

#include "base/parallel.hpp"
#include "viewfold/model.hpp"

namespace viewfold {

/// The share of the cells that had a value, in the training rows that had this view of the model.
/// Its loadings and deviations are those of the known cells. Estimates of values are better for
/// taking them with the mean in each hole, as the fit did, and that is times the root of this.
double known_share(const Model& model, const ViewModel& view);

/// From the mean embedding of the `given` views to the target's preprocessed columns: by least
/// squares, or so as to be searched by cosine.
Matrix map_to_columns(const Model& model, const Views& given, const ViewModel& target,
                      bool by_cosine);

/// Some rows with their covariates and no columns.
View covariates_of(const Views& matched, Range rows);

}  // namespace viewfold
