#pragma once

#include "training/training_set.hpp"

// Whether numeric labels stand for classes or for measurements.
namespace viewfold {

/// Fractions, or whole numbers that seldom repeat among this many rows.
bool are_measurements(const Labels& labels, Index rows);

/// Text, few values, classes of one size, or nearly every number from 0 or 1 on.
bool look_like_codes(const TrainingSet& data);

/// Whether the rows change steadily with a label of many values, as they would not with a code.
bool has_trend(TrainingSet& data);

}  // namespace viewfold
