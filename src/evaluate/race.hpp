#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/parallel.hpp"
#include "evaluate/scoring.hpp"
#include "viewfold/tune.hpp"

namespace viewfold {

/// Scores choices on one set of folds, each at most once, and keeps a Fitter per fold.
class Race {
 public:
  /// With `one_fold`, only the first is used, unless the options ask for repeats.
  Race(const Dataset& data, Metric metric, const TuneOptions& options, bool one_fold = false);

  /// Lets each fit on a fold start from the one before it.
  void warm_start() { scoring_.warm_start = true; }

  /// The number of the trial for `choice`. Choices that come to the same settings share one.
  std::size_t enter(const Choice& choice);

  /// The best of `trials`, the earlier on a tie, or nothing if a fold refused each. Where there are
  /// many, the worse half leaves after a quarter of the folds and again after half; the first
  /// stays.
  std::optional<std::size_t> best_of(std::vector<std::size_t> trials);

  /// The one of `trials` with the least soft_error, or nothing if a fold refused each. None of them
  /// may have run yet.
  std::optional<std::size_t> surest_of(const std::vector<std::size_t>& trials);

  /// Whether `challenger` leads by more than this many standard errors of the paired difference.
  /// Both have run on all folds; a refused trial loses to any other.
  [[nodiscard]] bool beats(std::size_t challenger, std::size_t holder, double errors) const;

  [[nodiscard]] const Trial& trial(std::size_t number) const { return record_.trials[number]; }
  [[nodiscard]] const Search& record() const { return record_; }
  [[nodiscard]] TrialScores scores() const;

 private:
  void run(const std::vector<std::size_t>& trials, Index fold_count);
  [[nodiscard]] Vector run_fold(std::size_t number, Index fold);
  [[nodiscard]] double merit(std::size_t trial, Index fold_count) const;

  const Dataset& data_;
  Scoring scoring_;
  std::vector<Split> splits_;
  StandIns stand_ins_{data_};
  std::vector<std::unique_ptr<SplitFolds>> folds_;
  Search record_;
  std::vector<std::vector<Vector>> rows_;  // per trial, fold and held-out row
  Matrix soft_errors_;                     // per trial and fold, for the trials of surest_of
  std::map<std::string, std::size_t> numbers_;
  const TrialScores& scored_;
  Stage stage_{"tuning, fits", 0};
};

}  // namespace viewfold
