#pragma once

#include "core/method.hpp"
#include "viewfold/methods/mfedch.hpp"

namespace viewfold {

/// MFEDCH with W solved in closed form and the weights held near a start that aligns the views.
Solution solve_anchored(TrainingSet& data, const MfedchOptions& options);

}  // namespace viewfold
