#pragma once

#include <fmt/core.h>

#include <utility>

#include "viewfold/error.hpp"

namespace viewfold::cli {

/// Refuses what was typed.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace viewfold::cli
