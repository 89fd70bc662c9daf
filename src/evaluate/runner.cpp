#include "evaluate/runner.hpp"

#include <chrono>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "evaluate/clusters.hpp"
#include "evaluate/search.hpp"
#include "evaluate/usage.hpp"
#include "linalg/factor.hpp"

namespace viewfold {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Index next_dimension(Index dimension) {
  if (dimension < 10) {
    return dimension < 3 ? dimension + 1 : (dimension + 5) / 5 * 5;
  }
  if (dimension < 300) {
    return dimension + (dimension < 100 ? 10 : 50);
  }
  return 2 * dimension;
}

/// The dimensions to score, rising, with the full width in place of all that exceed it.
std::vector<Index> dimensions_up_to(Index width, std::vector<Index> asked) {
  if (asked.empty()) {
    for (asked.push_back(1); asked.back() < width;) {
      asked.push_back(next_dimension(asked.back()));
    }
  }
  for (Index& dimension : asked) {
    dimension = std::min(dimension, width);
  }
  std::sort(asked.begin(), asked.end());
  asked.erase(std::unique(asked.begin(), asked.end()), asked.end());
  return asked;
}

Matrix on_principal_plane(Matrix points) {
  points.rowwise() -= points.colwise().mean().eval();
  const auto axes = std::min({Index{2}, points.rows(), points.cols()});
  Matrix plane = Matrix::Zero(points.rows(), 2);
  if (!points.isZero(0)) {
    const Matrix scores = product(points, leading_svd(points, axes).right);
    plane.leftCols(scores.cols()) = scores;
  }
  return plane;
}

/// Turns a refusal of type `Error` into an outcome.
template <class Error, class Attempt>
Outcome or_error(Attempt attempt) {
  try {
    return attempt();
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    return {.error = *error.what() != '\0' ? error.what() : "failed"};
  }
}

/// Aims at the first metric that can be tuned.
TuneOptions nested_tuning(const EvaluateOptions& options) {
  TuneOptions tuning{.knn = options.knn, .recall_at = options.recall_at[0], .seed = options.seed};
  for (const Metric metric : options.metrics) {
    if (metric != Metric::clustering && metric != Metric::time && !tuning.metric) {
      tuning.metric = metric;
    }
  }
  return tuning;
}

bool is_tuned(const Candidate& candidate, const EvaluateOptions& options) {
  return candidate.method == kAuto || (options.tune && candidate.method != kRaw);
}

}  // namespace

Runner::Runner(const Dataset& data, std::size_t position, const EvaluateOptions& options,
               Stage& stage, bool with_clusterers)
    : data_(data),
      position_(position),
      options_(options),
      stage_(stage),
      scoring_{.metrics = options.metrics,
               .knn = options.knn,
               .recall_at = options.recall_at,
               .seed = options.seed,
               .assigns = with_clusterers},
      timed_(contains(options.metrics, Metric::time)) {
  for (std::size_t view = 0; view < data.views.size(); ++view) {
    scoring_.view_names.push_back(view_name(data.views, view));
  }
}

void Runner::run(const std::vector<Candidate>& candidates, Comparison& comparison) const {
  const std::vector<Split>& splits = comparison.splits;
  comparison.view_names = scoring_.view_names;
  std::vector<std::vector<Outcome>> outcomes(candidates.size(),
                                             std::vector<Outcome>(splits.size()));
  std::vector<Outcome> constant(splits.size());
  for_each_index(std::ssize(splits), is_small(data_) && !timed_, [&](Index at) {
    SplitFolds folds(stand_ins_, splits[at]);
    constant[at].figures =
        score_constant(fold_for({candidates[0].method, candidates[0].settings}, folds), scoring_);
    for (std::size_t row = 0; row < candidates.size(); ++row) {
      if (!candidates[row].embed) {
        outcomes[row][at] = or_error<std::exception>(
            [&] { return run_method(candidates[row], folds, splits[at], at == 0); });
        stage_.advance();
      }
    }
  });
  for (std::size_t row = 0; row < candidates.size(); ++row) {
    for (std::size_t at = 0; candidates[row].embed && at < splits.size(); ++at) {
      outcomes[row][at] =
          or_error<InputError>([&] { return run_callback(candidates[row], splits[at], at == 0); });
      stage_.advance();
    }
    summarise(comparison.results[row], outcomes[row],
              row == 0 ? std::span<const Outcome>() : outcomes[0], constant, data_, splits);
  }
  comparison.constant.name = "constant guess";
  summarise(comparison.constant, constant, {}, {}, data_, splits);
}

Fold& Runner::fold_for(const Choice& choice, SplitFolds& folds) const {
  if (timed_) {
    return folds.plain();
  }
  if (choice.method != kAuto) {
    return folds.to_fit(choice);
  }
  const std::optional<Metric> aim = nested_tuning(options_).metric;
  return aim && is_prediction(*aim) && !options_.knn ? folds.to_choose() : folds.plain();
}

Outcome Runner::run_method(const Candidate& candidate, SplitFolds& folds, const Split& split,
                           bool first) const {
  if (is_clusterer(candidate)) {
    return run_clusterer(candidate, folds.plain());
  }
  if (timed_) {
    folds.plain().forget();
  }
  const auto start = Clock::now();
  Choice choice{.method = candidate.method, .settings = candidate.settings};
  std::optional<Choice> tuned;
  if (is_tuned(candidate, options_)) {
    const Search found = search(fold_for(choice, folds).train, choice, nested_tuning(options_));
    tuned = choice = found.trials[found.chosen].choice;
  }
  Fold& fold = fold_for(choice, folds);
  Model model = fold.fit(choice, scoring_);
  const bool with_train =
      scoring_.assigns || (scoring_.predicts() && (model.head.empty() || options_.curves));
  const double seconds = seconds_since(start);
  Outcome outcome = measure({std::move(model), fold.train, fold.test.views, with_train}, fold,
                            split, seconds, first);
  outcome.tuned = std::move(tuned);
  return outcome;
}

Outcome Runner::run_clusterer(const Candidate& candidate, const Fold& fold) const {
  const auto start = Clock::now();
  Outcome outcome{.figures = cluster_figures(assign_test_rows(candidate, fold), fold.test.labels)};
  if (timed_) {
    outcome.figures.push_back({.metric = "fit_seconds", .value = seconds_since(start)});
  }
  return outcome;
}

Outcome Runner::run_callback(const Candidate& candidate, const Split& split, bool first) const {
  const auto start = Clock::now();
  Split used = split;
  used.unlabelled.clear();
  std::erase_if(used.train, [&](Index row) {
    return (data_.weights.size() > 0 && data_.weights(row) == 0) ||
           (scoring_.predicts() && data_.labels.codes[row] == Labels::kUnlabelled);
  });
  SplitEmbedding embedding = candidate.embed(position_, used);
  const double seconds = seconds_since(start);
  return measure({std::move(embedding), used, data_.views.size()}, Fold(data_, used), split,
                 seconds, first);
}

Outcome Runner::measure(const Embedded& embedded, const Fold& fold, const Split& split,
                        double seconds, bool first) const {
  Outcome outcome;
  outcome.figures = score(embedded, fold, scoring_, &outcome.tally, data_.labels);
  if (options_.curves && embedded.width() > 0) {
    add_curves(outcome, embedded, fold);
  }
  if (timed_) {
    outcome.figures.push_back({.metric = "fit_seconds", .value = seconds});
  }
  if (first && options_.sample_rows > 0) {
    outcome.sample = sample_of(embedded, split);
  }
  return outcome;
}

void Runner::add_curves(Outcome& outcome, const Embedded& embedded, const Fold& fold) const {
  Scoring scoring = scoring_;
  std::erase(scoring.metrics, Metric::clustering);
  if (scoring.predicts()) {
    std::erase(scoring.metrics, Metric::recall);
  }
  outcome.dimensions = dimensions_up_to(embedded.width(), options_.dimensions);
  for (const Index dimension : outcome.dimensions) {
    const bool whole = dimension == embedded.width();
    for (const Figure& point :
         score(whole ? embedded : embedded.leading(dimension), fold, scoring)) {
      for (Figure& figure : outcome.figures) {
        if (figure.measures_as(point)) {
          figure.curve.push_back(point.value);
        }
      }
    }
  }
}

Sample Runner::sample_of(const Embedded& embedded, const Split& split) const {
  std::vector<Index> chosen = Random(options_.seed).permutation(std::ssize(split.test));
  chosen.resize(std::min(std::ssize(chosen), options_.sample_rows));
  std::sort(chosen.begin(), chosen.end());
  Sample sample{.points = on_principal_plane(embedded.test_points(chosen))};
  for (const Index at : chosen) {
    sample.rows.push_back(split.test[at]);
    if (!data_.labels.empty()) {
      const bool known = data_.labels.codes[split.test[at]] != Labels::kUnlabelled;
      sample.labels.push_back(known ? data_.labels.name_of(split.test[at]) : "unlabelled");
    }
  }
  return sample;
}

}  // namespace viewfold
