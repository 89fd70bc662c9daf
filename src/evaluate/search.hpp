#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "viewfold/tune.hpp"

namespace viewfold {

/// What `tune` does before its last fit. `fixed` holds the method, or "auto", and the options to
/// leave alone.
Search search(const Dataset& data, const Choice& fixed, const TuneOptions& options);

Metric metric_to_tune(const Dataset& data, const TuneOptions& options, const Settings& fixed);

/// The method itself, or all that "auto" may choose.
std::vector<std::string> methods_behind(std::string_view method);

/// What "auto" tries for a vote of neighbours or for alignment, in the order of preference where
/// they tie.
std::vector<Choice> auto_choices(Metric metric);

/// What "auto" does for a linear head: it compares the heads' own held-out predictions, so each
/// candidate is fitted once.
Search choose_predictor(const Dataset& data, const Settings& fixed, Metric metric);

/// What recall is tuned over where MFEDCH would take its stochastic solver, the default first.
/// Otherwise, or if `fixed` names another method, nothing.
std::vector<Choice> stochastic_choices(const Dataset& data, const Choice& fixed);

}  // namespace viewfold
