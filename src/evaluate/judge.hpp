#pragma once

#include "viewfold/evaluate.hpp"

// Predictions against the true labels. `classes` are those that the predictions index.
namespace viewfold {

/// A term per row, whose mean is the metric.
Vector judge(Metric metric, const Predictions& predicted, const Labels& classes,
             const Labels& truth);

/// Counts behind Diagnostics. Those of several splits add up.
class Tally {
 public:
  static constexpr Index kMostClasses = 100;

  Tally() = default;
  /// `all` are the classes of the whole data set.
  Tally(const Predictions& predicted, const Labels& classes, const Labels& truth,
        const Labels& all);

  void add(const Tally& other);
  [[nodiscard]] Diagnostics diagnostics(const Labels& all) const;

 private:
  Matrix confusion_;
  Matrix by_chance_;      // per bin of a class's probability: rows of other classes, and of it
  Matrix by_confidence_;  // per bin of the top probability: its sum, hits and rows
};

}  // namespace viewfold
