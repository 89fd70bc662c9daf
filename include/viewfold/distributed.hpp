#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "viewfold/partial.hpp"

// MFEDCH on rows that live in other processes. Its loss is a sum over fixed blocks of rows, so a
// driver runs the optimiser, and workers answer each request for the blocks that they hold. Moving
// the requests and the answers is the caller's job; viewfold.dask does it. The stochastic
// solver's steps are too short to share, so the driver takes them, on rows that it fetches.
namespace viewfold {

/// Block b holds the next `sizes[b]` rows of `order`.
struct BlockPlan {
  std::vector<Index> order;
  std::vector<Index> sizes;
};

/// The blocks that a fit in one process would use.
BlockPlan plan_blocks(Index rows, std::optional<Index> block_rows, Index seed);

enum class BlockTask : std::uint8_t { loss_and_gradient, neighbour_scatter, fused_scatter };

struct BlockRequest {
  BlockTask task = BlockTask::loss_and_gradient;
  Settings settings;
  Index total_rows = 0;
  Vector mean;     ///< of the concatenated views
  Vector scale;    ///< likewise
  Matrix weights;  ///< of all views, stacked
};

/// Sums over some blocks. Those of several workers add up.
struct BlockSum {
  double loss = 0;
  Matrix matrix;
};

/// A worker's answer for rows that are whole blocks of the given sizes, one after another.
BlockSum answer(const BlockRequest& request, const Views& rows, const std::vector<Index>& sizes,
                const Control& control = {});

/// Rows that are held elsewhere.
struct RowSource {
  Index rows = 0;  ///< how many there are to choose from
  /// The given rows, which are in rising order, of every view. A call asks for about 32,768 at
  /// most.
  std::function<Views(const std::vector<Index>&)> fetch;
};

/// The driver. `moments` cover all rows, and `ask` returns the total of every worker's answer.
/// Without a `source`, solver=auto is the anchored solver.
/// The model's correlations and loadings describe the scores before their rows are scaled.
Model fit_mfedch_remotely(const PartialFit& moments, const Settings& settings,
                          const std::function<BlockSum(const BlockRequest&)>& ask,
                          const Control& control = {}, const RowSource& source = {});

/// For rows that arrived in pieces: starts from the moments of all, and trains on `sample`. If that
/// holds every row, in order, the weights are those of one fit.
Model fit_mfedch_on_sample(const PartialFit& moments, const Settings& settings, const Views& sample,
                           const Control& control = {});

}  // namespace viewfold
