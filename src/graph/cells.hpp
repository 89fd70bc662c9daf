#pragma once

#include "graph/neighbours.hpp"

// Approximate neighbours by an inverted file (IVF): k-means cuts the rows into about sqrt(n) cells,
// and each row searches, exactly, only the cells whose centres are nearest to it.
namespace viewfold {

struct Probing {
  Index cells = 0;  ///< how many a row searches; 0 for all
  Index seed = 0;   ///< of the k-means
};

/// These are exact where there are too few rows for cells to save work.
Neighbours nearest_others(const ScaledView& rows, Index k, Probing probing);
ClassNeighbours nearest_by_class(const ScaledView& rows, const Labels& labels, Index k,
                                 Probing probing);

}  // namespace viewfold
