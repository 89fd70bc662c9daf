#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "archive/text.hpp"
#include "viewfold/io.hpp"

namespace viewfold::io {

using archive::listed;
using archive::lower_case;
using archive::shown;

/// An option as its user would type it. "yes" and "no" stand for true and false.
std::string spell(Spelling spelling, std::string_view option, std::string_view value);

// What people call things. Case, spaces and punctuation do not matter.
bool means_sample_names(std::string_view name);
bool means_identifier(std::string_view name);  ///< such as patient_id: never a feature
bool means_labels(std::string_view name);
bool means_label_column(std::string_view name);  ///< the few such names that no feature has
bool means_splits(std::string_view name);
bool means_total(std::string_view name);

}  // namespace viewfold::io
