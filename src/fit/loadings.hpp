#pragma once

#include "training/training_set.hpp"
#include "viewfold/model.hpp"

// How one view's columns relate to its scores Y, over the training rows that have the view.
namespace viewfold {

/// 1 / sqrt of each, or 0.
Vector inverse_lengths(const Vector& squares);

/// Sets the loadings, the deviations and the scores' correlations, from Z^T Y and the centred
/// Y^T Y. A missing cell counts as its column's mean.
void set_loadings(ViewModel& view, TrainingSet& data, std::size_t m, const Matrix& with_columns,
                  const Matrix& squares);

/// Centred over the rows that have view m, and zero in the others.
Matrix centred_scores(Matrix scores, TrainingSet& data, std::size_t m);

/// Restates each column's loadings and deviation on the rows that have a value in it. Otherwise a
/// feature would look weaker for having been measured less often. `scores` are centred. A fit in
/// pieces has none, and takes the holes to lie at random.
void leave_out_holes(ViewModel& view, TrainingSet& data, std::size_t m, const Matrix& scores);

}  // namespace viewfold
