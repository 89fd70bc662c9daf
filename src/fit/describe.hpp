#pragma once

#include "training/method.hpp"
#include "viewfold/model.hpp"

// The parts of a model that describe the training rows, not the map.
namespace viewfold {

/// Fills in the correlations and the loadings.
void describe_scores(Model& model, TrainingSet& data, const Shortcuts& shortcuts);

/// Embeds up to `most` training rows for predict. Without rows, the class means stand in.
void keep_reference(Model& model, TrainingSet& data, const Shortcuts& shortcuts, Index most);

/// Whether the user asked for so little shrinkage that the weights magnify any rounding.
bool is_barely_shrunk(const Model& model);

/// Shrinkage orders the components by its own objective, in which a later one may correlate more.
void order_by_correlation(Model& model);

}  // namespace viewfold
