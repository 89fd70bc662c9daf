#pragma once

#include "training/method.hpp"

namespace viewfold {

/// Throws InputError, listing the names, for an unknown one.
const Method& find_method(std::string_view name);

}  // namespace viewfold
