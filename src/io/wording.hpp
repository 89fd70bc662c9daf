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

bool has_digit(std::string_view text);

// What people call things. Case, spaces and punctuation do not matter.
bool means_row_numbers(std::string_view name);  ///< what pandas and R call their index, if anything
bool means_sample_names(std::string_view name);
bool means_subject(std::string_view name);      ///< such as patient or donor_id
bool means_identifier(std::string_view name);   ///< such as record_id: never a feature
bool may_name_subjects(std::string_view name);  ///< any of the last three, or RID, or lipid
bool means_category(std::string_view name);     ///< such as batch_id
bool means_date(std::string_view name);
bool means_feature_names(std::string_view name);       ///< such as ID_REF: its rows are no samples
bool means_feature_annotation(std::string_view name);  ///< such as a gene's length
bool means_labels(std::string_view name);
bool means_label_column(std::string_view name);  ///< the few such names that no feature has
bool means_splits(std::string_view name);
bool means_total(std::string_view name);

}  // namespace viewfold::io
