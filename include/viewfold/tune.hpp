#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "viewfold/evaluate.hpp"

// Chooses options by cross-validation inside the rows it is given. See docs/tuning.md.
namespace viewfold {

/// By trial, the score of each held-out row in each fold; empty for a fold that refused the trial.
using TrialScores = std::map<std::string, std::vector<Vector>>;
/// Stands for a method where the method is to be chosen too.
inline constexpr std::string_view kAuto = "auto";

struct TuneOptions {
  /// Any but clustering and time. By default accuracy for classes, mae for labels that are
  /// measurements, and recall without labels.
  std::optional<Metric> metric;
  Index folds = 5;
  std::optional<Index> repeats;  ///< rounds of folds; by default more than one for few rows
  Index knn = 1;
  Index recall_at = 1;
  Index seed = 0;

  /// The options to search and their values. By default, each option's declared grid.
  std::map<std::string, std::vector<Value>> grid;

  /// What score_trials gave for the same data and options. These trials are not fitted again.
  TrialScores scored;
};

struct Trial {
  Choice choice;
  std::vector<double> values;  ///< per fold; fewer when it was dropped early
  double mean = 0;
  std::optional<double> soft_error;  ///< a smooth error rate, where "auto" chose by it
  std::string error;                 ///< why a fold refused it
};

struct Search {
  std::string metric;  ///< accuracy, mae or recall@K
  Index folds = 0;     ///< in all rounds
  std::vector<Trial> trials;
  std::size_t start = 0;  ///< the trial that the others had to beat
  std::size_t chosen = 0;
};

struct Tuned {
  Model model;  ///< the chosen trial, fitted on all rows
  Search search;
};

/// Throws InputError unless `method`, which may be "auto", takes these settings.
void check_settings(std::string_view method, const Settings& settings);

/// `method` is a method's name, or "auto" to choose that too. Options in `fixed` are left alone.
/// Folds keep the data set's groups whole, and its splits are not used.
Tuned tune(const Dataset& data, std::string_view method, const Settings& fixed = {},
           const TuneOptions& options = {}, const Control& control = {});

/// Scores settings on the folds that `tune` would use, so that several processes can share a grid.
/// Merge their results into TuneOptions::scored.
TrialScores score_trials(const Dataset& data, const std::string& method,
                         const std::vector<Settings>& trials, const TuneOptions& options = {},
                         const Control& control = {});

std::string to_markdown(const Search& search);
std::string to_json(const Search& search);

}  // namespace viewfold
