#include "evaluate/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.hpp"
#include "fit/fitter.hpp"
#include "training/target.hpp"

namespace viewfold {
namespace {

struct MetricInfo {
  std::string_view name;
  Needs needs;
};

// In the order of Metric.
constexpr std::array<MetricInfo, 10> kMetrics{{{"accuracy", Needs::classes},
                                               {"mae", Needs::numbers},
                                               {"recall", Needs::views},
                                               {"clustering", Needs::classes},
                                               {"time", Needs::nothing},
                                               {"correlation", Needs::views},
                                               {"balanced_accuracy", Needs::classes},
                                               {"auc", Needs::classes},
                                               {"log_loss", Needs::classes},
                                               {"r2", Needs::numbers}}};

void check_metric(const Dataset& data, Metric metric) {
  const Needs needs = needs_of(metric);
  if (needs == Needs::views && data.views.size() < 2) {
    fail("{} compares views with each other, so it needs two or more", to_string(metric));
  }
  if ((needs == Needs::classes || needs == Needs::numbers) && data.labels.empty()) {
    fail("the metric {} needs labels; give them, or use recall, which needs none",
         to_string(metric));
  }
  if (needs == Needs::numbers && !data.labels.numeric()) {
    fail("the metric {} needs labels that are numbers, but these are text, such as '{}'",
         to_string(metric), data.labels.classes.back());
  }
}

Metric usual_prediction_metric(const Dataset& data, Target target) {
  if (target != Target::automatic) {
    return target == Target::classes ? Metric::accuracy : Metric::mae;
  }
  if (Fitter(data).labels_are_ambiguous()) {
    fail(
        "the labels are {} different whole numbers from {} to {}, which could be measurements or "
        "classes; give --metric mae for measurements or --metric accuracy for classes (in Python, "
        "metrics= to evaluate and metric= to tune)",
        data.labels.class_count(), data.labels.classes.front(), data.labels.classes.back());
  }
  return has_classes(data, {}) ? Metric::accuracy : Metric::mae;
}

}  // namespace

std::string_view to_string(Metric metric) { return kMetrics.at(static_cast<int>(metric)).name; }

Needs needs_of(Metric metric) { return kMetrics.at(static_cast<int>(metric)).needs; }

bool is_prediction(Metric metric) {
  return needs_of(metric) >= Needs::classes && metric != Metric::clustering;
}

Metric metric_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const MetricInfo& info : kMetrics) {
    if (info.name == name) {
      return static_cast<Metric>(names.size());
    }
    names.push_back(info.name);
  }
  fail("there is no metric '{}'; the metrics are {}", name, fmt::join(names, ", "));
}

std::vector<Metric> metrics_for(const Dataset& data, const std::vector<Metric>& asked,
                                Target target) {
  std::vector<Metric> metrics = asked;
  if (metrics.empty() && !data.labels.empty()) {
    metrics.push_back(usual_prediction_metric(data, target));
  }
  if (asked.empty() && (data.views.size() > 1 || metrics.empty())) {
    metrics.push_back(Metric::recall);
  }
  for (const Metric metric : metrics) {
    check_metric(data, metric);
  }
  return metrics;
}

bool has_classes(const Dataset& data, const std::vector<Metric>& asked) {
  const auto any_needs = [&](Needs needs) {
    return std::any_of(asked.begin(), asked.end(),
                       [&](Metric metric) { return needs_of(metric) == needs; });
  };
  return !data.labels.empty() &&
         (any_needs(Needs::classes) ||
          (!any_needs(Needs::numbers) && !are_measurements(data.labels, data.labels.size())));
}

std::string recall_name(Index k) { return fmt::format("recall@{}", k); }

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 5> kWords{"", "noise", "better", "chance", "worse"};
  return kWords.at(static_cast<int>(verdict));
}

FigureStyle FigureStyle::of(std::string_view figure) {
  static const std::map<std::string_view, FigureStyle> kStyles{
      {"accuracy", {.name = "accuracy", .is_share = true, .is_prediction = true}},
      {"mae", {.name = "MAE", .lower_is_better = true, .is_prediction = true}},
      {"balanced_accuracy", {.name = "balanced accuracy", .is_share = true, .is_prediction = true}},
      {"auc", {.name = "AUC", .is_prediction = true, .decimals = 3}},
      {"log_loss",
       {.name = "log loss", .lower_is_better = true, .is_prediction = true, .decimals = 3}},
      {"r2", {.name = "R2", .is_prediction = true, .decimals = 3}},
      {"kmeans_accuracy", {.name = "k-means", .is_share = true}},
      {"cluster_accuracy", {.name = "cluster accuracy", .is_share = true}},
      {"cluster_nmi", {.name = "NMI", .is_share = true}},
      {"nmi", {.name = "NMI", .is_share = true}},
      {"correlation", {.name = "correlation", .decimals = 3}},
      {"fit_seconds", {.name = "fit, s", .lower_is_better = true, .decimals = 3}}};
  const auto found = kStyles.find(figure);
  return found != kStyles.end() ? found->second
                                : FigureStyle{.name = std::string(figure), .is_share = true};
}

std::string FigureStyle::heading() const { return is_share ? name + " %" : name; }

std::string FigureStyle::show(double value, double typical, bool sign) const {
  const int for_three_digits =
      is_share || !(typical > 0)
          ? 1
          : std::clamp(2 - static_cast<int>(std::floor(std::log10(typical))), 0, 15);
  return fmt::format("{}{:.{}f}", sign && value >= 0 ? "+" : "", is_share ? 100 * value : value,
                     decimals.value_or(for_three_digits));
}

}  // namespace viewfold
