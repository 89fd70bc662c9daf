#pragma once

#include "base/parallel.hpp"
#include "viewfold/model.hpp"

// From embedded rows to predictions.
namespace viewfold {

/// gain (embedded weights + bias)
Matrix outputs_of(const LinearHead& head, ConstBlock embedded);

/// Turns each row of logits into probabilities, and returns the logarithms of their normalisers.
Vector softmax_rows(Matrix& logits);

/// From outputs that do not yet hold the head's baseline.
Predictions predictions_from(const Head& head, Matrix outputs, bool with_probabilities);

}  // namespace viewfold
