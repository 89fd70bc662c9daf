#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "viewfold/evaluate.hpp"

// What each metric needs, and how its figures are read.
namespace viewfold {

enum class Needs : std::uint8_t { nothing, views, classes, numbers };

Needs needs_of(Metric metric);

/// Whether it judges predicted labels.
bool is_prediction(Metric metric);

/// The metrics that were asked for, checked against the data, or else the default ones.
/// `target` is what the user has said the labels are.
std::vector<Metric> metrics_for(const Dataset& data, const std::vector<Metric>& asked,
                                Target target = Target::automatic);

/// recall@K
std::string recall_name(Index k);

}  // namespace viewfold
