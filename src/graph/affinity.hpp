#pragma once

#include "graph/graphs.hpp"

// Graphs for spectral embedding and clustering.
namespace viewfold {

/// I - D^-1/2 graph D^-1/2
Graph normalised_laplacian(Graph graph);

/// Adaptive neighbours (Nie, Wang and Huang 2014): weights that sum to 1 in each row, and fall with
/// the squared distance to 0 at its last neighbour.
Neighbours adaptive_weights(Neighbours found);

/// Those weights on each row's k nearest, made symmetric.
Graph adaptive_graph(const ScaledView& rows, Index k);

/// The share of the weight that lies within clusters, less what the degrees alone would put there.
double modularity(const Graph& graph, const std::vector<std::int32_t>& cluster_of);

}  // namespace viewfold
