#pragma once

#include "fit/projection.hpp"

// The parts of a model that describe the training rows, not the map.
namespace viewfold {

/// Fills in the correlations and the loadings.
void describe_scores(Projection& projection);

/// Shrinkage orders the components by its own objective, in which a later one may correlate more.
void order_by_correlation(Projection& projection);

/// Embeds training rows for a vote of neighbours. Without rows, the class means stand in.
void keep_reference(Projection& projection, const CommonOptions& common);

/// A seeded sample of the rows that misses no class if it can help it.
std::vector<Index> reference_sample(const Labels& labels, Index most, Index seed);

/// Whether the user asked for so little shrinkage that the weights magnify any rounding.
bool is_barely_shrunk(const Model& model);

}  // namespace viewfold
