#pragma once

#include <vector>

#include "graph/neighbours.hpp"

// Raw's embedding is as wide as the data. For sparse and for large wide views, these work from
// inner products and never form it. The rows that they take have been through their steps.
namespace viewfold {

struct NeighbourSets {
  std::vector<Neighbours> views;  ///< empty unless asked for
  Neighbours fused;
};

bool raw_is_better_left_implicit(const Model& model, const Views& train, const Views& test);

NeighbourSets raw_neighbours(const Model& raw, const Views& queries, const Views& reference,
                             Index k, bool per_view);

/// Points with the same distances between them as the fused raw rows, in at most as many columns
/// as there are rows.
Matrix raw_coordinates(const Model& raw, const Views& rows);

}  // namespace viewfold
