#pragma once

#include "contrastive/objective.hpp"
#include "training/method.hpp"

namespace viewfold {

/// A pass over blocks that are held elsewhere. The views give the centring and scaling to apply.
using RemotePass =
    std::function<BlockSum(BlockTask, const std::vector<ScaledView>& views, ConstBlock weights)>;

/// MFEDCH with W solved in closed form and the weights held near a start that aligns the views.
/// With `remote`, `data` needs only moments.
Solution solve_anchored(TrainingSet& data, const MfedchOptions& options,
                        const RemotePass& remote = nullptr);

constexpr bool has_moving_targets(SampleLoss loss) {
  return loss != SampleLoss::cmc && loss != SampleLoss::simclr;
}

}  // namespace viewfold
