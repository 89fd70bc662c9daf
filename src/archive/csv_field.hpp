#pragma once

#include <string>
#include <string_view>

namespace viewfold {

/// `text` as a CSV field: quoted where needed, and never a formula to a spreadsheet, which an
/// apostrophe in front prevents. Numbers such as -1 stay as they are.
std::string csv_field(std::string_view text);

/// Only the quotes of csv_field, for text that no spreadsheet will see.
std::string csv_quoted(std::string field);

/// Takes off the apostrophe that csv_field adds.
std::string_view without_formula_guard(std::string_view text);

}  // namespace viewfold
