#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "viewfold/tune.hpp"

namespace viewfold {

/// What `tune` does before its last fit. `fixed` holds the method, or "auto", and the options to
/// leave alone.
Search search(const Dataset& data, const Choice& fixed, const TuneOptions& options);

Metric metric_to_tune(const Dataset& data, const TuneOptions& options);

/// The method itself, or all that "auto" may choose.
std::vector<std::string> methods_behind(std::string_view method);

/// What "auto" tries for this metric, in the order of preference where they tie.
std::vector<Choice> auto_choices(Metric metric);

}  // namespace viewfold
