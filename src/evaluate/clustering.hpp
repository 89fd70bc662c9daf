#pragma once

#include <cstdint>
#include <vector>

#include "viewfold/labels.hpp"

namespace viewfold {

/// The largest sum of entries, one from each row and column, of a square matrix.
double best_assignment(const Matrix& gains);

struct Agreement {
  double accuracy = 0;  ///< under the best one-to-one matching of clusters to classes
  double nmi = 0;       ///< mutual information over the mean of the two entropies
};

/// There are as many clusters as classes.
Agreement agreement(const std::vector<std::int32_t>& clusters, const Labels& labels);

}  // namespace viewfold
