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
  std::string error;
};

/// Fills in `result` from its outcomes, one per split. `raw` holds the yardstick's, or is empty
/// for the yardstick itself.
void summarise(Result& result, std::span<const Outcome> outcomes, std::span<const Outcome> raw,
               const DataSet& data, const std::vector<Split>& splits);

}  // namespace viewfold
