#pragma once

#include "training/training_set.hpp"

// What the labels stand for, and how much each class counts.
namespace viewfold {

/// Fractions, or whole numbers that seldom repeat among this many rows.
bool are_measurements(const Labels& labels, Index rows);

/// Text, few values, classes of one size, or nearly every number from 0 or 1 on.
bool look_like_codes(const TrainingSet& data);

/// Whether the rows change steadily with a label of many values, as they would not with a code.
bool has_trend(TrainingSet& data);

/// Whether `text` has the form of the option class_weight.
bool is_class_weight(std::string_view text);

/// Refuses a class_weight that names a class which the labels lack.
void check_class_weight(std::string_view text, const Labels& labels);

/// Sets `data.supervision` for a fit with these options. Groups and weights may be empty.
void supervise(TrainingSet& data, const CommonOptions& common, const Labels& groups,
               const Vector& weights);

}  // namespace viewfold
