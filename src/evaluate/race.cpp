#include "evaluate/race.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "evaluate/statistics.hpp"
#include "evaluate/usage.hpp"

namespace viewfold {
namespace {

constexpr Index kEnoughRows = 10000;  // held out in all; more would hardly sharpen a choice
constexpr Index kFewRows = 300;       // fewer are dealt into folds more than once
constexpr Index kMostRounds = 3;
constexpr std::size_t kSmallField = 8;
constexpr double kTieMargin = 1e-9;

std::vector<Split> inner_splits(const Dataset& data, Metric metric, const TuneOptions& options,
                                bool one_fold) {
  const Index n = data.views.front().rows();
  const Index units = data.groups.empty() ? n : data.groups.class_count();
  if (n < 4 || units < 2) {
    fail("tuning needs at least 4 training rows, in at least 2 groups if there are groups");
  }
  // A fold needs rivals to rank a partner among, and four rows for a correlation to mean much.
  const Index least_fold = metric == Metric::recall ? std::min(options.recall_at, n) + 1 : 4;
  const Index most_folds =
      needs_of(metric) == Needs::views ? std::max<Index>(2, n / least_fold) : n;
  std::vector<Split> splits = make_splits(
      {.views = data.views, .labels = data.labels, .groups = data.groups},
      {.folds = std::min({options.folds, units, most_folds}),
       .repeats = options.repeats.value_or(std::min(kMostRounds, ceil_div(kFewRows, n))),
       .metrics = {metric},
       .seed = options.seed});
  if (metric == Metric::recall) {
    check_room_for_recall(splits, options.recall_at);
  }
  if (one_fold && !options.repeats) {
    splits.resize(1);
  }
  if (n > kEnoughRows && !options.repeats) {
    splits.resize(std::min(std::ssize(splits), ceil_div(kEnoughRows * std::ssize(splits), n)));
    for (Split& split : splits) {
      Random(options.seed).shuffle(split.test);
      split.test.resize(std::min(std::ssize(split.test), kEnoughRows));
    }
  }
  return splits;
}

}  // namespace

Race::Race(const Dataset& data, Metric metric, const TuneOptions& options, bool one_fold)
    : data_(data),
      scoring_{.metrics = {metric}, .knn = options.knn, .recall_at = {options.recall_at}},
      splits_(inner_splits(data, metric, options, one_fold)),
      folds_(splits_.size()),
      record_{.metric = metric == Metric::recall ? recall_name(options.recall_at)
                                                 : std::string(to_string(metric)),
              .folds = std::ssize(splits_)},
      scored_(options.scored) {}

std::size_t Race::enter(const Choice& choice) {
  const std::string key =
      choice.method + ' ' + describe(resolve_settings(choice.method, choice.settings));
  const auto [entry, fresh] = numbers_.emplace(key, record_.trials.size());
  if (fresh) {
    record_.trials.push_back({.choice = choice});
    const auto known = scored_.find(key);
    rows_.push_back(known == scored_.end() ? std::vector<Vector>(splits_.size()) : known->second);
    if (!std::ranges::equal(rows_.back(), splits_, [](const Vector& rows, const Split& split) {
          return rows.size() == 0 || rows.size() == std::ssize(split.test);
        })) {
      fail("the given scores are of other folds; use the same data and options for score_trials");
    }
  }
  return entry->second;
}

TrialScores Race::scores() const {
  TrialScores scores;
  for (const auto& [key, number] : numbers_) {
    scores.emplace(key, rows_[number]);
  }
  return scores;
}

Vector Race::run_fold(std::size_t number, Index fold) {
  if (!folds_[fold]) {
    folds_[fold] = std::make_unique<SplitFolds>(stand_ins_, splits_[fold]);
  }
  Fold& rows = folds_[fold]->to_fit(trial(number).choice);
  Model model = rows.fit(trial(number).choice, scoring_);
  const bool with_train = scoring_.predicts() && model.head.empty();
  const Embedded embedded(std::move(model), rows.train, rows.test.views, with_train);
  if (const auto row = static_cast<Index>(number); row < soft_errors_.rows()) {
    soft_errors_(row, fold) = soft_error(embedded, rows.train.labels, rows.test.labels);
  }
  return score(embedded, rows, scoring_).at(0).rows;
}

void Race::run(const std::vector<std::size_t>& trials, Index fold_count) {
  std::vector<std::vector<std::string>> errors(trials.size(), std::vector<std::string>(fold_count));
  for_each_index(fold_count, is_small(data_), [&](Index fold) {
    for (std::size_t at = 0; at < trials.size(); ++at) {
      if (!trial(trials[at]).error.empty() || rows_[trials[at]][fold].size() > 0) {
        continue;
      }
      try {
        rows_[trials[at]][fold] = run_fold(trials[at], fold);
      } catch (const InputError& error) {
        errors[at][fold] = error.what();
      }
      stage_.advance();
    }
  });
  for (std::size_t at = 0; at < trials.size(); ++at) {
    Trial& entry = record_.trials[trials[at]];
    for (auto fold = std::ssize(entry.values); fold < fold_count && entry.error.empty(); ++fold) {
      entry.error = errors[at][fold];
      if (entry.error.empty()) {
        entry.values.push_back(rows_[trials[at]][fold].mean());
        entry.mean = mean_of(entry.values);
      }
    }
  }
}

double Race::merit(std::size_t trial, Index fold_count) const {
  const double mean = mean_of(std::span(record_.trials[trial].values).first(fold_count));
  // Rounded, so that equal counts of hits tie however they were summed.
  return static_cast<float>(FigureStyle::of(record_.metric).lower_is_better ? -mean : mean);
}

std::optional<std::size_t> Race::best_of(std::vector<std::size_t> trials) {
  const auto run_to = [&](Index fold_count) {
    run(trials, fold_count);
    std::erase_if(trials, [&](std::size_t number) { return !trial(number).error.empty(); });
    return [this, fold_count](std::size_t a, std::size_t b) {
      return merit(a, fold_count) > merit(b, fold_count);
    };
  };
  for (const Index part : {4, 2}) {
    if (trials.size() > kSmallField && record_.folds > 2) {
      const auto better = run_to(ceil_div(record_.folds, part));
      if (trials.size() > kSmallField) {
        std::vector<std::size_t> ranked = trials;
        std::stable_sort(ranked.begin() + 1, ranked.end(), better);
        ranked.resize(std::max(kSmallField, (ranked.size() + 1) / 2));
        std::erase_if(trials, [&](std::size_t number) { return !contains(ranked, number); });
      }
    }
  }
  const auto better = run_to(record_.folds);
  if (trials.empty()) {
    return std::nullopt;
  }
  return *std::min_element(trials.begin(), trials.end(), better);
}

std::optional<std::size_t> Race::surest_of(const std::vector<std::size_t>& trials) {
  soft_errors_ = Matrix::Zero(std::ssize(record_.trials), record_.folds);
  run(trials, record_.folds);
  std::optional<std::size_t> surest;
  for (const std::size_t number : trials) {
    if (Trial& entry = record_.trials[number]; entry.error.empty()) {
      entry.soft_error = soft_errors_.row(static_cast<Index>(number)).mean();
      if (!surest || entry.soft_error < trial(*surest).soft_error) {
        surest = number;
      }
    }
  }
  return surest;
}

bool Race::beats(std::size_t challenger, std::size_t holder, double errors) const {
  if (!trial(holder).error.empty() || !trial(challenger).error.empty()) {
    return trial(challenger).error.empty();
  }
  if (merit(challenger, record_.folds) <= merit(holder, record_.folds)) {
    return false;
  }
  RowDifferences lead(data_.views.front().rows(), data_.groups);
  for (std::size_t fold = 0; fold < splits_.size(); ++fold) {
    lead.add(splits_[fold].test, rows_[challenger][fold], rows_[holder][fold]);
  }
  // A lead of one row is exactly one standard error, and must not pass by rounding.
  return errors == 0 ||
         std::abs(lead.mean()) * (1 - kTieMargin) > errors * std::sqrt(lead.variance_of_mean());
}

}  // namespace viewfold
