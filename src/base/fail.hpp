#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "viewfold/error.hpp"

namespace viewfold {

/// Refuses the user's input. Faults of our own throw std::logic_error instead.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// The least of the machine's memory and the process's limits, cgroups included, in bytes.
double memory_limit();

/// Refuses, with the estimate, work that needs more memory than is left. `way_out` says what the
/// user can do about it.
void require_memory(double bytes, std::string_view what, std::string_view way_out = {});

}  // namespace viewfold
