#pragma once

#include "training/method.hpp"
#include "viewfold/distributed.hpp"
#include "viewfold/methods/mfedch.hpp"

namespace viewfold {

inline constexpr Index kStochasticComponents = 256;

/// Whether these options, on data of this shape, mean the stochastic solver.
bool is_stochastic(const Views& views, Index rows, const MfedchOptions& options);

/// MFEDCH by preconditioned stochastic gradient descent from ridge CCA, for as long as recall on
/// held-out rows rises. With `remote`, `data` needs only moments.
Solution solve_stochastic(TrainingSet& data, MfedchOptions options, const RowSource& remote = {});

}  // namespace viewfold
