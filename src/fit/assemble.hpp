#pragma once

#include "fit/fitter.hpp"
#include "training/method.hpp"

namespace viewfold {

/// The common options as the method means them.
CommonOptions common_options(const Method& method, const Settings& settings);

/// The model of a solution. `bases` is empty, or per view the principal axes that it was reduced to
/// before the method saw it.
Model assemble_model(const Method& method, const Settings& settings, TrainingSet& data,
                     Solution solution, const std::vector<Matrix>& bases, Fitter::Detail detail);

}  // namespace viewfold
