#include "evaluate/usage.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/fail.hpp"
#include "fit/fitter.hpp"

namespace viewfold {
namespace {

constexpr std::array<std::string_view, 5> kMetricNames{"accuracy", "mae", "recall", "clustering",
                                                       "time"};

/// Fractions, or whole numbers that seldom repeat.
bool are_measurements(const Labels& labels) {
  return labels.numeric() && (labels.class_count() > (labels.size() + 1) / 2 ||
                              std::any_of(labels.values.begin(), labels.values.end(),
                                          [](double value) { return value != std::floor(value); }));
}

void check_metric(const DataSet& data, Metric metric) {
  if (metric == Metric::recall && data.views.size() < 2) {
    fail("recall compares views with each other, so it needs two or more");
  }
  if (metric != Metric::recall && metric != Metric::time && data.labels.empty()) {
    fail("the metric {} needs labels; give them, or use recall, which needs none",
         to_string(metric));
  }
  if (metric == Metric::mae && !data.labels.numeric()) {
    fail("the metric mae needs labels that are numbers, but these are text, such as '{}'",
         data.labels.classes.back());
  }
}

}  // namespace

std::string_view to_string(Metric metric) { return kMetricNames.at(static_cast<int>(metric)); }

Metric metric_named(std::string_view name) {
  const auto* found = std::find(kMetricNames.begin(), kMetricNames.end(), name);
  if (found == kMetricNames.end()) {
    fail("there is no metric '{}'; the metrics are {}", name, fmt::join(kMetricNames, ", "));
  }
  return static_cast<Metric>(found - kMetricNames.begin());
}

void check_data(const DataSet& data) {
  Fitter(data.views, data.labels).fit(kRaw, {}, Fitter::Detail::embedding_only);
}

std::vector<Metric> metrics_for(const DataSet& data, const std::vector<Metric>& asked) {
  std::vector<Metric> metrics = asked;
  if (metrics.empty() && !data.labels.empty()) {
    metrics.push_back(are_measurements(data.labels) ? Metric::mae : Metric::accuracy);
  }
  if (asked.empty() && (data.views.size() > 1 || metrics.empty())) {
    metrics.push_back(Metric::recall);
  }
  for (const Metric metric : metrics) {
    check_metric(data, metric);
  }
  return metrics;
}

bool has_classes(const DataSet& data, const std::vector<Metric>& asked) {
  if (data.labels.empty()) {
    return false;
  }
  return contains(asked, Metric::accuracy) || contains(asked, Metric::clustering) ||
         (!contains(asked, Metric::mae) && !are_measurements(data.labels));
}

void require_positive(Index value, std::string_view name) {
  if (value < 1) {
    fail("{} must be at least 1, not {}", name, value);
  }
}

Settings known_to(std::string_view method, const Settings& settings) {
  Settings known;
  for (const OptionInfo& option : method_info(method).options) {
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
    resolve_settings(method, known);
    std::erase_if(unused, [&](const auto& setting) { return known.contains(setting.first); });
  }
  if (!unused.empty()) {
    fail("there is no option '{}' in {}; `viewfold methods NAME` lists a method's options",
         unused.begin()->first, fmt::join(methods, ", "));
  }
}

std::string describe(const Settings& settings) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : settings) {
    parts.push_back(fmt::format("{}={}", name, to_string(value)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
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

std::string recall_name(Index k) { return fmt::format("recall@{}", k); }

bool lower_is_better(std::string_view metric) { return metric == "mae" || metric == "fit_seconds"; }

}  // namespace viewfold
