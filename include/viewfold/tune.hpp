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
  Index folds = 5;               ///< of cross-validation
  std::optional<Index> repeats;  ///< rounds of folds; by default more than one for few rows
  std::optional<Index> knn;  ///< tunes for a vote of this many rows, and gives the model head=knn
  Index recall_at = 1;       ///< the k of recall@k
  Index seed = 0;            ///< of the folds, and of the method unless it is given one

  /// The options to search and their values. By default, each option's declared grid.
  std::map<std::string, std::vector<Value>> grid;

  /// What score_trials gave for the same data and options. These trials are not fitted again.
  TrialScores scored;
};

struct Trial {
  Choice choice;                     ///< what was tried
  std::vector<double> values;        ///< per fold; fewer when it was dropped early
  double mean = 0;                   ///< of those
  std::optional<double> soft_error;  ///< the smooth error that "auto" chose by, if it did
  std::string error;                 ///< why a fold refused it
};

struct Search {
  std::string metric;         ///< as in Score
  Index folds = 0;            ///< in all rounds
  std::vector<Trial> trials;  ///< in the order of trying
  std::size_t start = 0;      ///< the trial that the others had to beat
  std::size_t chosen = 0;     ///< the one that won
  std::string reason;         ///< why, in a sentence or two
};

struct Tuned {
  Model model;    ///< the chosen trial, fitted on all rows
  Search search;  ///< the record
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
