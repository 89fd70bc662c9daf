#pragma once

#include <span>
#include <vector>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "viewfold/labels.hpp"

namespace viewfold {

/// The most rows that the stochastic solver shuffles together, and so needs at hand at once.
inline constexpr Index kRoundRows = 32768;

/// Deals rows in rounds. A round is a pass over the rows or, if they are many, over some runs of
/// neighbouring ones, which a file larger than memory serves at the speed of its disk. Rows of one
/// group stay together in bundles of a few, so that they meet in a batch.
class Rounds {
 public:
  /// `groups` may be empty.
  Rounds(Index rows, const Labels& groups, Index seed);

  /// Takes about this many rows, in whole bundles, out of the rounds, and returns them.
  std::vector<Index> hold_out(Index count);

  /// The rows of the next round, in the order to train on them.
  std::vector<Index> next();

  [[nodiscard]] Index per_pass() const { return ceil_div(std::ssize(rows_), kRoundRows); }

 private:
  [[nodiscard]] std::span<const Index> bundle(Index which) const;

  Random random_;
  std::vector<Index> rows_;    // bundle after bundle
  std::vector<Index> starts_;  // of the bundles, and the end
  std::vector<bool> held_;     // per bundle
  std::vector<Index> runs_;    // what is left of this pass
};

}  // namespace viewfold
