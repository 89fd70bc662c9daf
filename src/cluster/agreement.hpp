#pragma once

#include "viewfold/cluster.hpp"

namespace viewfold {

/// The largest sum of entries, one from each row and column, of a square matrix.
double best_assignment(const Matrix& gains);

/// Of two partitions of the same rows: 1 if they are the same, and about 0 if they are unrelated.
double adjusted_rand_index(const Partition& a, const Partition& b);

}  // namespace viewfold
