#pragma once

#include "fit/fitter.hpp"
#include "fit/projection.hpp"
#include "training/method.hpp"

namespace viewfold {

/// The common options as the method means them.
CommonOptions common_options(const Method& method, const Settings& settings);

/// The scaling that a method with these settings learns under. `varying_columns(m)` counts the
/// columns of view m that are not constant; it is asked only where that decides.
Scaling scaling_for(const Method& method, const Settings& settings, const Views& views, Index rows,
                    const std::function<Index(std::size_t)>& varying_columns);

/// The map of a solution. `bases` is empty, or per view the principal axes that it was reduced to
/// before the method saw it.
Projection assemble_projection(const Method& method, const Settings& settings,
                               std::shared_ptr<TrainingSet> rows, Solution solution,
                               const std::vector<Matrix>& bases);

/// Adds what `detail` asks for to the model.
void complete_model(Projection& projection, const Method& method, const HeldOutSource& source,
                    Fitter::Detail detail);

}  // namespace viewfold
