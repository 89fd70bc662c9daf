#pragma once

#include "training/method.hpp"

namespace viewfold {

/// Throws InputError, listing the names, for an unknown one.
const Method& find_method(std::string_view name);

/// As resolve_settings, for anything that declares options.
Settings resolve_options(const MethodInfo& method, const Settings& settings);

}  // namespace viewfold
