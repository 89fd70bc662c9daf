#include "evaluate/search.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "evaluate/race.hpp"
#include "evaluate/usage.hpp"
#include "sparse/tables.hpp"
#include "training/target.hpp"

namespace viewfold {
namespace {

constexpr double kEvidence = 1;  // standard errors by which a choice must beat the one it replaces
constexpr double kStrongEvidence = 2;
constexpr Index kMostSoftRows = 3000;  // soft_error needs every distance
constexpr double kWholeDeclaredGrid = 32;
constexpr double kWholeOwnGrid = 1024;
constexpr int kMostSweeps = 2;

struct Axis {
  std::string option;
  std::vector<Value> values;
};

using Grid = std::vector<Axis>;

/// Fits that differ only in the last axis share the most work.
Grid cheap_axes_last(Grid grid) {
  std::stable_partition(grid.begin(), grid.end(), [](const Axis& axis) {
    return axis.option != "t" && axis.option != "n_components";
  });
  return grid;
}

Grid declared_grid(const Choice& fixed) {
  Grid grid;
  for (const OptionInfo& option : method_info(fixed.method).options) {
    if (!option.grid.empty() && !fixed.settings.contains(option.name)) {
      grid.push_back({.option = option.name, .values = option.grid});
    }
  }
  return cheap_axes_last(grid);
}

Grid own_grid(const Choice& fixed, const TuneOptions& options) {
  Grid grid;
  for (const auto& [option, values] : options.grid) {
    if (values.empty() || fixed.settings.contains(option)) {
      fail("the option {} {}", option,
           values.empty() ? "has no values in the grid" : "is both fixed and in the grid");
    }
    grid.push_back({.option = option});
    for (const Value& value : values) {
      grid.back().values.push_back(resolve_settings(fixed.method, {{option, value}}).at(option));
    }
  }
  return cheap_axes_last(grid);
}

double size_of(const Grid& grid) {
  double size = 1;
  for (const Axis& axis : grid) {
    size *= static_cast<double>(axis.values.size());
  }
  return size;
}

std::vector<Choice> all_points(const Choice& base, const Grid& grid) {
  std::vector<Choice> points{base};
  for (const Axis& axis : grid) {
    for (Choice& point : std::exchange(points, {})) {
      for (const Value& value : axis.values) {
        point.settings[axis.option] = value;
        points.push_back(point);
      }
    }
  }
  return points;
}

/// Holds the best trial so far, and gives it up only on evidence.
class Climb {
 public:
  Climb(Race& race, const Choice& start, double evidence)
      : race_(race), start_(race.enter(start)), holder_(start_), evidence_(evidence) {}

  void challenge(const std::vector<Choice>& choices) {
    std::vector<std::size_t> trials{holder_};
    for (const Choice& choice : choices) {
      if (const std::size_t trial = race_.enter(choice); !contains(trials, trial)) {
        trials.push_back(trial);
      }
    }
    if (const auto best = race_.best_of(trials); best && race_.beats(*best, holder_, evidence_)) {
      holder_ = *best;
    }
  }

  /// Tries the whole grid if it is small, and otherwise one option at a time.
  void explore(const Grid& grid, double whole_up_to) {
    if (size_of(grid) <= whole_up_to) {
      challenge(all_points(holder(), grid));
      return;
    }
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      const std::size_t before = holder_;
      for (const Axis& axis : grid) {
        challenge(all_points(holder(), {axis}));
      }
      if (holder_ == before) {
        return;
      }
    }
  }

  [[nodiscard]] Choice holder() const { return race_.trial(holder_).choice; }

  [[nodiscard]] Search finish() const {
    Search record = race_.record();
    if (const std::string& error = record.trials[holder_].error; !error.empty()) {
      fail("no setting could be fitted on the tuning folds: {}", error);
    }
    record.start = start_;
    record.chosen = holder_;
    record.reason = holder_ == start_
                        ? "No other setting led it by more than the noise of the held-out rows."
                        : fmt::format(
                              "It had the best {} of the settings that led by more than the noise "
                              "of the held-out rows.",
                              record.metric);
    return record;
  }

 private:
  Race& race_;
  std::size_t start_;
  std::size_t holder_;
  double evidence_;
};

/// The defaults have the benefit of the doubt only if the user's grid holds them.
Search search_own_grid(Race& race, const Choice& fixed, const Grid& grid) {
  Choice start = fixed;
  const Settings defaults = resolve_settings(fixed.method, {});
  for (const Axis& axis : grid) {
    if (!contains(axis.values, defaults.at(axis.option))) {
      start.settings[axis.option] = axis.values.front();
    }
  }
  Climb climb(race, start, start.settings == fixed.settings ? kEvidence : 0);
  climb.explore(grid, kWholeOwnGrid);
  return climb.finish();
}

/// From few columns to many, so that each fit starts near its solution.
std::vector<Index> feature_path(Index width) {
  constexpr Index kLongestList = 1000;
  std::vector<Index> counts;
  for (Index decade = 1; 5 * decade <= kLongestList; decade *= 10) {
    for (const Index step : {5, 10, 20}) {
      if (step * decade <= kLongestList && (counts.empty() || counts.back() < width)) {
        counts.push_back(step * decade);
      }
    }
  }
  return counts;
}

/// One path for n_features in all the views at once, and after the other options one in each view.
Search search_sparse_path(Race& race, const Dataset& data, const Choice& fixed, bool predicts) {
  race.warm_start();
  Climb climb(race, fixed, kEvidence);
  const bool free = !fixed.settings.contains("n_features");
  const auto follow_path = [&](Range moved) {
    const std::string held =
        to_string(resolve_settings(fixed.method, climb.holder().settings).at("n_features"));
    const FeatureCounts before(held, data.views.size());
    Index width = 0;
    for (Index m = moved.first; m < moved.end(); ++m) {
      width = std::max(width, data.views[m].cols());
    }
    Axis axis{.option = "n_features"};
    for (const Index count : feature_path(width)) {
      std::vector<double> counts;
      bool differs = false;
      for (Index m = 0; m < std::ssize(data.views); ++m) {
        const Index all = data.views[m].cols();
        const Index own = std::min(m >= moved.first && m < moved.end() ? count : before(m, 0), all);
        differs = differs || own != std::min(before(m, 0), all);
        counts.push_back(static_cast<double>(own));
      }
      if (differs) {
        axis.values.emplace_back(to_string(counts));
      }
    }
    climb.challenge(all_points(climb.holder(), {axis}));
  };
  if (predicts && !fixed.settings.contains("fusion")) {
    climb.challenge(all_points(fixed, {{.option = "fusion", .values = {"concat"}}}));
  }
  if (free) {
    follow_path({0, std::ssize(data.views)});
  }
  climb.explore(declared_grid(fixed), kWholeDeclaredGrid);
  for (Index m = 0; free && m < std::ssize(data.views); ++m) {
    follow_path({m, 1});
  }
  return climb.finish();
}

/// With few rows, many candidates tie on errors, and how narrowly they avoid them says more.
Search search_methods(Race& race, const Settings& fixed, Metric metric, bool by_soft_error) {
  std::vector<Choice> choices;
  std::vector<std::size_t> trials;
  for (const Choice& choice : auto_choices(metric)) {
    Choice own{.method = choice.method, .settings = known_to(choice.method, fixed)};
    own.settings.insert(choice.settings.begin(), choice.settings.end());
    if (const std::size_t trial = race.enter(own); !contains(trials, trial)) {
      trials.push_back(trial);
      choices.push_back(own);
    }
  }
  const std::size_t start = by_soft_error ? race.surest_of(trials).value_or(0) : 0;
  Climb climb(race, choices[start], by_soft_error ? kStrongEvidence : kEvidence);
  climb.challenge(choices);
  if (!fixed.contains("scale")) {
    climb.challenge(
        all_points(climb.holder(), {{.option = "scale", .values = {"view", "feature"}}}));
  }
  return climb.finish();
}

}  // namespace

Metric metric_to_tune(const Dataset& data, const TuneOptions& options, const Settings& fixed) {
  if (options.metric == Metric::clustering || options.metric == Metric::time) {
    fail("tuning cannot aim at {}; choose another metric", to_string(*options.metric));
  }
  return metrics_for(data, options.metric ? std::vector{*options.metric} : std::vector<Metric>{},
                     from_settings<CommonOptions>(fixed).target)
      .front();
}

Search search(const Dataset& data, const Choice& fixed, const TuneOptions& options) {
  require_positive(options.knn.value_or(1), "knn");
  require_positive(options.recall_at, "recall_at");
  const Metric metric = metric_to_tune(data, options, fixed.settings);
  const bool votes =
      options.knn || from_settings<CommonOptions>(fixed.settings).head == HeadKind::knn;
  if (fixed.method == kAuto && !options.grid.empty()) {
    fail("a grid belongs to one method; name it in place of auto");
  }
  if (fixed.method == kAuto && is_prediction(metric) && !votes) {
    return choose_predictor(data, fixed.settings, metric);
  }
  if (metric == Metric::recall && options.grid.empty()) {
    if (const std::vector<Choice> choices = stochastic_choices(data, fixed); !choices.empty()) {
      Race race(data, metric, options, true);
      Climb climb(race, choices.front(), kEvidence);
      climb.challenge(choices);
      return climb.finish();
    }
  }
  if (fixed.method != kAuto && method_info(fixed.method).selects_features && options.grid.empty()) {
    // Counts of errors are too coarse to choose along a path by.
    Race race(data, metric == Metric::accuracy && !votes ? Metric::log_loss : metric, options);
    return search_sparse_path(race, data, fixed, is_prediction(metric));
  }
  Race race(data, metric, options);
  if (fixed.method == kAuto) {
    return search_methods(race, fixed.settings, metric,
                          metric == Metric::accuracy && options.knn.value_or(1) == 1 &&
                              !fixed.settings.contains("reference_rows") &&
                              data.labels.unlabelled_count() == 0 &&
                              data.labels.size() <= kMostSoftRows);
  }
  if (needs_of(metric) == Needs::views && method_info(fixed.method).yardstick) {
    fail("{} does not align the views, so it has no {} to tune", fixed.method, to_string(metric));
  }
  if (!options.grid.empty()) {
    return search_own_grid(race, fixed, own_grid(fixed, options));
  }
  Climb climb(race, fixed, kEvidence);
  climb.explore(declared_grid(fixed), kWholeDeclaredGrid);
  return climb.finish();
}

void check_settings(std::string_view method, const Settings& settings) {
  if (method == kAuto) {
    check_shared_settings(methods_behind(method), settings);
  } else {
    resolve_settings(method, settings);
  }
}

Tuned tune(const Dataset& data, std::string_view method, const Settings& fixed,
           const TuneOptions& options, const Control& control) {
  const RunScope scope(control);
  Choice start{.method = std::string(method), .settings = fixed};
  check_shared_settings(methods_behind(method), fixed);
  if (options.seed != 0 && !options.grid.contains("seed")) {
    start.settings.emplace("seed", options.seed);
  }
  if (method != kAuto && method_info(method).needs_labels && data.labels.empty()) {
    fail("{} needs labels", method);
  }
  Fitter(data).check();
  check_class_weight(from_settings<CommonOptions>(fixed).class_weight, data.labels);
  TuneOptions aimed = options;
  aimed.metric = metric_to_tune(data, options, fixed);
  if (!options.metric && aimed.metric == Metric::recall && method != kAuto &&
      method_info(method).selects_features) {
    aimed.metric = Metric::correlation;  // a few components cannot tell single rows apart
  }
  Search record = search(data, start, aimed);
  const Choice& chosen = record.trials[record.chosen].choice;
  Model model =
      fit(data, chosen.method, Scoring{{*aimed.metric}, options.knn}.completed(chosen.settings));
  model.voters = options.knn.value_or(1);
  return {.model = std::move(model), .search = std::move(record)};
}

}  // namespace viewfold
