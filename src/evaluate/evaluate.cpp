#include <set>

#include "base/fail.hpp"
#include "evaluate/clusters.hpp"
#include "evaluate/recall_yardsticks.hpp"
#include "evaluate/runner.hpp"
#include "evaluate/search.hpp"
#include "evaluate/usage.hpp"
#include "training/target.hpp"

namespace viewfold {
namespace {

template <class T>
void drop_repeats(std::vector<T>& items) {
  std::set<T> seen;
  std::erase_if(items, [&](const T& item) { return !seen.insert(item).second; });
}

EvaluateOptions checked(EvaluateOptions options) {
  require_positive(options.knn.value_or(1), "knn");
  if (options.recall_at.empty()) {
    fail("recall_at needs at least one number");
  }
  for (const Index k : options.recall_at) {
    require_positive(k, "recall_at");
  }
  for (const Index dimension : options.dimensions) {
    require_positive(dimension, "each of dimensions");
  }
  drop_repeats(options.metrics);
  drop_repeats(options.recall_at);
  options.curves = options.curves || options.best_on_test || !options.dimensions.empty();
  return options;
}

void give_names(std::vector<Candidate>& candidates) {
  std::multiset<std::string> methods;
  for (const Candidate& candidate : candidates) {
    methods.insert(candidate.embed ? "" : candidate.method);
  }
  std::set<std::string> names;
  for (Candidate& candidate : candidates) {
    if (candidate.name.empty()) {
      candidate.name = candidate.embed ? "own" : candidate.method;
      if (methods.count(candidate.method) > 1 && !candidate.settings.empty()) {
        candidate.name += fmt::format(" ({})", describe(candidate.settings));
      }
    }
    if (!names.insert(candidate.name).second) {
      fail("'{}' is among the methods twice", candidate.name);
    }
  }
}

/// Raw first, and each candidate with its name and with the shared settings that it takes.
std::vector<Candidate> line_up(std::vector<Candidate> candidates, const EvaluateOptions& options) {
  const auto raw = std::find_if(candidates.begin(), candidates.end(), [](const Candidate& each) {
    return !each.embed && each.method == kRaw && each.settings.empty();
  });
  if (raw == candidates.end()) {
    candidates.insert(candidates.begin(), {.method = std::string(kRaw)});
  } else {
    std::rotate(candidates.begin(), raw, raw + 1);
  }
  give_names(candidates);
  std::vector<std::string> all_methods;
  for (Candidate& candidate : candidates) {
    if (candidate.embed) {
      candidate.method.clear();
      continue;
    }
    const std::vector<std::string> methods = methods_behind(candidate.method);
    for (const std::string& method : methods) {
      candidate.settings.merge(known_to(method, options.settings));
      all_methods.push_back(method);
    }
    if (options.seed != 0) {
      candidate.settings.emplace("seed", options.seed);
    }
    check_shared_settings(methods, candidate.settings);
  }
  drop_repeats(all_methods);
  check_shared_settings(all_methods, options.settings);
  return candidates;
}

void check_labels_exist(const std::vector<Dataset>& data_sets,
                        const std::vector<Candidate>& candidates) {
  const bool labelled = std::any_of(data_sets.begin(), data_sets.end(),
                                    [](const Dataset& data) { return !data.labels.empty(); });
  for (const Candidate& candidate : candidates) {
    if (!labelled && !candidate.embed && candidate.method != kAuto &&
        candidate_info(candidate.method).needs_labels) {
      fail("{} needs labels", candidate.method);
    }
  }
}

/// The work on one data set.
struct Plan {
  EvaluateOptions options;              // with the metrics for this data
  std::vector<Comparison> comparisons;  // one per protocol, with splits and rows but no scores yet
};

Plan plan(const Dataset& data, const std::vector<Candidate>& candidates, EvaluateOptions options) {
  // Checked whole, so that a message speaks of the user's rows and not of a fold's.
  const std::vector<std::string> warnings = Fitter(data).check();
  Target target = options.train_per_class.empty() ? Target::automatic : Target::classes;
  for (const Candidate& candidate : candidates) {
    const auto common = from_settings<CommonOptions>(candidate.settings);
    check_class_weight(common.class_weight, data.labels);
    target = target == Target::automatic ? common.target : target;
  }
  const bool metrics_given = !options.metrics.empty();
  options.metrics = metrics_for(data, options.metrics, target);
  const Scoring scoring{.metrics = options.metrics};
  std::vector<Result> rows;
  rows.reserve(candidates.size());
  for (const Candidate& candidate : candidates) {
    rows.push_back(
        {.name = candidate.name, .method = candidate.method, .settings = candidate.settings});
  }
  std::vector<Comparison> comparisons;
  std::map<std::string, std::size_t> positions;
  std::vector<Split> splits = make_splits(data, options);
  const Index widest = *std::max_element(options.recall_at.begin(), options.recall_at.end());
  // Where recall@1 is only a default beside another metric, it is left out instead.
  if (contains(scoring.metrics, Metric::recall) &&
      (metrics_given || scoring.metrics.size() == 1 || widest > 1)) {
    check_room_for_recall(splits, widest);
  }
  for (Split& split : splits) {
    if (scoring.predicts() && options.knn.value_or(1) > std::ssize(split.train)) {
      fail("knn is {}, but a split has only {} training rows", options.knn.value_or(1),
           split.train.size());
    }
    const auto [entry, fresh] = positions.emplace(split.protocol, comparisons.size());
    if (fresh) {
      comparisons.push_back({.data_set = data.name,
                             .protocol = split.protocol,
                             .results = rows,
                             .warnings = warnings});
    }
    comparisons[entry->second].splits.push_back(std::move(split));
  }
  return {std::move(options), std::move(comparisons)};
}

}  // namespace

Evaluation evaluate(const std::vector<Dataset>& data_sets, const std::vector<Candidate>& candidates,
                    const EvaluateOptions& options, const Control& control) {
  const RunScope scope(control);
  if (data_sets.empty()) {
    fail("there is no data set to evaluate on");
  }
  Evaluation evaluation{.options = checked(options)};
  const bool with_clusterers = std::ranges::any_of(candidates, is_clusterer);
  if (std::vector<Metric>& metrics = evaluation.options.metrics;
      with_clusterers && !contains(metrics, Metric::clustering)) {
    metrics.push_back(Metric::clustering);  // the only one that judges them
  }
  std::vector<Candidate> rows = line_up(candidates, evaluation.options);
  for (Candidate& yardstick : recall_yardsticks(data_sets, evaluation.options.metrics)) {
    if (std::ranges::find(rows, yardstick.name, &Candidate::name) == rows.end()) {
      rows.push_back(std::move(yardstick));
    }
  }
  check_labels_exist(data_sets, rows);

  // All data is checked before any is worked on, so that a slip in the last set wastes no time.
  std::vector<Plan> plans;
  Index fits = 0;
  for (const Dataset& data : data_sets) {
    try {
      plans.push_back(plan(data, rows, evaluation.options));
    } catch (const InputError& error) {
      fail("{}{}", data_sets.size() > 1 && !data.name.empty() ? data.name + ": " : "",
           error.what());
    }
    for (const Comparison& comparison : plans.back().comparisons) {
      fits += std::ssize(comparison.splits) * std::ssize(rows);
    }
  }
  Stage stage("evaluating", fits);
  for (std::size_t at = 0; at < data_sets.size(); ++at) {
    const Runner runner(data_sets[at], at, plans[at].options, stage, with_clusterers);
    for (Comparison& comparison : plans[at].comparisons) {
      runner.run(rows, comparison);
      evaluation.comparisons.push_back(std::move(comparison));
    }
  }
  return evaluation;
}

}  // namespace viewfold
