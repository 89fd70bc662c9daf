#pragma once

#include <functional>
#include <vector>

#include "contrastive/blocks.hpp"

namespace viewfold {

/// A loss of the views' stacked weights. It overwrites `gradient` and returns the value.
using Objective = std::function<double(ConstBlock weights, Block gradient)>;

bool heads_use_float32(const Blocks& blocks, Index total_rows, Index batch_size, Index components);

/// One pass over the blocks, for the sample losses that are plain functions of the weights.
/// `total_rows` counts those held elsewhere too, so that every process picks the same precision.
BlockSum sum_over_blocks(const Blocks& blocks, BlockTask task, ConstBlock weights,
                         const MfedchOptions& options, Index total_rows);

/// The mean over the blocks of what `sum` adds up, plus
/// anchor (V - 1) sum_m |P_m - P0_m|^2 / |P0_m|^2.
Objective anchored_mean(std::function<BlockSum(ConstBlock weights)> sum, Index block_count,
                        Matrix start, std::vector<Range> columns, double anchor);

}  // namespace viewfold
