#pragma once

#include <cstdint>
#include <span>

#include "viewfold/labels.hpp"
#include "viewfold/model.hpp"

// Exact Euclidean neighbour search, in bands, with no n x n matrix.
namespace viewfold {

class ScaledView;

/// Rows that tie with the k-th nearest within rounding all count, up to this many beyond k.
inline constexpr Index kMostTies = 256;

/// Row i lists the neighbours of query i as columns, with squared distances as values. Unlike
/// other sparse matrices its entries are ordered by distance, nearest first.
using Neighbours = SparseMatrix;

/// The k nearest rows of `reference` for each row of `queries`.
Neighbours nearest(ConstBlock queries, ConstBlock reference, Index k);

/// The k nearest other rows for each row.
Neighbours nearest_others(const ScaledView& rows, Index k);

struct ClassNeighbours {
  Neighbours same;
  Neighbours other;
};

/// For each row, the k nearest other rows of its own class and the k nearest of other classes.
ClassNeighbours nearest_by_class(const ScaledView& rows, const Labels& labels, Index k);

/// The majority class of each row's neighbours, a tie going to the class that is nearer, and
/// their mean label when labels are numbers. `labels` belong to the reference rows.
Predictions vote(const Neighbours& neighbours, const Labels& labels, bool with_shares = false);

}  // namespace viewfold
