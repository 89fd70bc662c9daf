#pragma once

#include <optional>
#include <vector>

#include "training/training_set.hpp"

namespace viewfold {

/// The labelled rows, and some of the others under their likeliest class.
struct GuessedLabels {
  std::vector<Index> rows;
  Labels labels;
  Vector confidence;  ///< per row: 1 for a given label, and less for a guess
  /// Per row. They favour sure rows, and each class keeps the share that its given labels have.
  Vector weights;
};

/// Nothing where there are so many labels, or so few other rows, that guesses would add little.
std::optional<GuessedLabels> guess_labels(TrainingSet& data);

}  // namespace viewfold
