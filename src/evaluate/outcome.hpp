#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evaluate/scoring.hpp"

namespace viewfold {

/// What one candidate gave on one split.
struct Outcome {
  std::vector<Figure> figures;
  std::vector<Index> dimensions;  ///< of the figures' curves
  std::optional<Choice> tuned;
  Sample sample;
  Tally tally;
  std::string error;
};

/// Fills in `result` from its outcomes, one per split. `raw` and `constant` hold those of the
/// yardsticks that it is compared with, or are empty.
void summarise(Result& result, std::span<const Outcome> outcomes, std::span<const Outcome> raw,
               std::span<const Outcome> constant, const Dataset& data,
               const std::vector<Split>& splits);

}  // namespace viewfold
