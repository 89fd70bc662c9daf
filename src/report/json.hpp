#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "viewfold/options.hpp"

namespace viewfold {

using Json = nlohmann::ordered_json;

Json json_of(const Settings& settings);

/// A list of rows.
Json json_of(const Matrix& matrix);

/// Ends with a newline. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json);

}  // namespace viewfold
