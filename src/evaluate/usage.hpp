#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evaluate/metrics.hpp"
#include "viewfold/tune.hpp"

// What evaluation and tuning check and assume before they start.
namespace viewfold {

inline constexpr std::string_view kRaw = "raw";

template <class Items, class Item>
bool contains(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

void require_positive(Index value, std::string_view name);

/// The settings that `method` has an option for.
Settings known_to(std::string_view method, const Settings& settings);

/// Checks that each setting suits at least one of the methods.
void check_shared_settings(std::span<const std::string> methods, const Settings& settings);

/// Refuses splits with so few test rows that recall@k would be 100% for any embedding.
void check_room_for_recall(std::span<const Split> splits, Index k);

}  // namespace viewfold
