#pragma once

#include <vector>

#include "base/parallel.hpp"
#include "evaluate/outcome.hpp"
#include "viewfold/tune.hpp"

namespace viewfold {

/// Runs candidates on the splits of one data set.
class Runner {
 public:
  /// `options` hold the metrics for this data set.
  Runner(const Dataset& data, std::size_t position, const EvaluateOptions& options, Stage& stage,
         bool with_clusterers);

  /// Fills in the results. The first candidate is raw, and all have their full settings.
  void run(const std::vector<Candidate>& candidates, Comparison& comparison) const;

 private:
  [[nodiscard]] Fold& fold_for(const Choice& choice, SplitFolds& folds) const;
  [[nodiscard]] Outcome run_method(const Candidate& candidate, SplitFolds& folds,
                                   const Split& split, bool first) const;
  [[nodiscard]] Outcome run_clusterer(const Candidate& candidate, const Fold& fold) const;
  [[nodiscard]] Outcome run_callback(const Candidate& candidate, const Split& split,
                                     bool first) const;
  [[nodiscard]] Outcome measure(const Embedded& embedded, const Fold& fold, const Split& split,
                                double seconds, bool first) const;
  void add_curves(Outcome& outcome, const Embedded& embedded, const Fold& fold) const;
  [[nodiscard]] Sample sample_of(const Embedded& embedded, const Split& split) const;

  const Dataset& data_;
  std::size_t position_;
  const EvaluateOptions& options_;
  Stage& stage_;
  mutable StandIns stand_ins_{data_};
  Scoring scoring_;
  bool timed_;
};

}  // namespace viewfold
