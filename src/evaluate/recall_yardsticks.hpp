#pragma once

#include <vector>

#include "viewfold/evaluate.hpp"

namespace viewfold {

/// Orthogonal Procrustes, and ridge regression of the second view on the first: what a few lines of
/// NumPy would give. None unless recall is the first metric, and all the data sets, which must
/// outlive them, have two views that are small enough to factorise.
std::vector<Candidate> recall_yardsticks(const std::vector<Dataset>& data_sets,
                                         const std::vector<Metric>& asked);

}  // namespace viewfold
