#pragma once

#include "training/training_set.hpp"

// What a fit will need, from the shapes alone, so that it can be refused before the work.
// bench/memory.py checks the constants under a cap.
namespace viewfold {

/// For a method that holds this many square matrices over the compact views at once. A
/// training set that has passed is not asked again, since it now holds some of them.
void require_squares(TrainingSet& data, double squares);

/// For a model of this many components, whose solver holds this many `copies` of the weights.
void require_weights(const TrainingSet& data, Index components, double copies = 0);

/// For conjugate gradients on this many outputs at once.
void require_regression(Index outputs, Index columns, Index rows);

}  // namespace viewfold
