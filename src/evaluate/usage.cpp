#include "evaluate/usage.hpp"

#include <fmt/format.h>

#include "base/fail.hpp"
#include "evaluate/clusters.hpp"
#include "fit/registry.hpp"

namespace viewfold {

void require_positive(Index value, std::string_view name) {
  if (value < 1) {
    fail("{} must be at least 1, not {}", name, value);
  }
}

Settings known_to(std::string_view method, const Settings& settings) {
  Settings known;
  for (const OptionInfo& option : candidate_info(method).options) {
    if (const auto found = settings.find(option.name); found != settings.end()) {
      known.insert(*found);
    }
  }
  return known;
}

void check_shared_settings(std::span<const std::string> methods, const Settings& settings) {
  Settings unused = settings;
  for (const std::string& method : methods) {
    const Settings known = known_to(method, settings);
    resolve_options(candidate_info(method), known);
    std::erase_if(unused, [&](const auto& setting) { return known.contains(setting.first); });
  }
  if (!unused.empty()) {
    fail("there is no option '{}' in {}; `viewfold methods NAME` lists a method's options",
         unused.begin()->first, fmt::join(methods, ", "));
  }
}

void check_room_for_recall(std::span<const Split> splits, Index k) {
  for (const Split& split : splits) {
    if (std::ssize(split.test) <= k) {
      fail(
          "{} ranks the test rows, so it needs more than {} in each split, but one has {}; use "
          "fewer folds or training rows, or another metric",
          recall_name(k), k, split.test.size());
    }
  }
}

}  // namespace viewfold
