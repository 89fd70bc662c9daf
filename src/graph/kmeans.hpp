#pragma once

#include <cstdint>
#include <vector>

#include "viewfold/matrix.hpp"

namespace viewfold {

struct Clustering {
  std::vector<std::int32_t> cluster_of;  ///< per row; a cluster may be empty where rows repeat
  Matrix centres;
  double inertia = 0;  ///< the sum of squared distances to the centres
};

/// The best of `restarts` runs of Lloyd's algorithm from greedy k-means++ starts.
Clustering k_means(Matrix points, Index clusters, Index seed, Index restarts,
                   Index most_rounds = 100);

}  // namespace viewfold
