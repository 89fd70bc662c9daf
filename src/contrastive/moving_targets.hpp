#pragma once

#include "contrastive/objective.hpp"

namespace viewfold {

/// Fits a sample loss whose targets follow the weights. It has no fixed objective for a line search
/// to work on, so it takes `max_iter` Adam steps with cosine decay. `weights` start at the anchor.
Summary follow_moving_targets(const Blocks& blocks, Matrix& weights, const MfedchOptions& options,
                              Index seed);

}  // namespace viewfold
