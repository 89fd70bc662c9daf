#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "viewfold/evaluate.hpp"

// What evaluation and tuning check and assume before they start.
namespace viewfold {

inline constexpr std::string_view kRaw = "raw";
inline constexpr std::string_view kAuto = "auto";

template <class Items, class Item>
bool contains(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

/// Refuses what no method could fit, in terms of the user's rows and not a fold's.
void check_data(const DataSet& data);

/// The metrics that were asked for, checked against the data, or else the default ones.
std::vector<Metric> metrics_for(const DataSet& data, const std::vector<Metric>& asked);

/// Whether the labels stand for classes, which splits then keep in proportion.
bool has_classes(const DataSet& data, const std::vector<Metric>& asked);

void require_positive(Index value, std::string_view name);

/// The settings that `method` has an option for.
Settings known_to(std::string_view method, const Settings& settings);

/// Checks that each setting suits at least one of the methods.
void check_shared_settings(std::span<const std::string> methods, const Settings& settings);

/// Such as "t=0.5, gamma=0.1".
std::string describe(const Settings& settings);

/// Refuses splits with so few test rows that recall@k would be 100% for any embedding.
void check_room_for_recall(std::span<const Split> splits, Index k);

/// recall@K
std::string recall_name(Index k);

bool lower_is_better(std::string_view metric);

}  // namespace viewfold
