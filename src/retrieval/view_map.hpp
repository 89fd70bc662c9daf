#pragma once

#include "base/parallel.hpp"
#include "viewfold/model.hpp"

namespace viewfold {

/// From the mean embedding of the `given` views to the target's preprocessed columns: by least
/// squares, or so as to be searched by cosine.
Matrix map_to_columns(const Model& model, const Views& given, const ViewModel& target,
                      bool by_cosine);

/// Some rows with their covariates and no columns.
View covariates_of(const Views& matched, Range rows);

}  // namespace viewfold
