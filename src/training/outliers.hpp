#pragma once

#include <string>
#include <vector>

#include "training/training_set.hpp"

namespace viewfold {

/// A line for each view in which a few far rows hold most of the variance, as a row that was
/// entered in other units does. `sample_names` may be empty.
std::vector<std::string> outlier_warnings(TrainingSet& data,
                                          const std::vector<std::string>& sample_names);

}  // namespace viewfold
