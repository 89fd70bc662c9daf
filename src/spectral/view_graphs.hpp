#pragma once

#include <vector>

#include "core/training_set.hpp"
#include "graph/graphs.hpp"

// Each view's neighbour graphs, found once per training set and neighbour count.
namespace viewfold {

/// S_m: the heat kernel on each row's k nearest rows, with the view's mean squared distance as
/// bandwidth.
const std::vector<Graph>& heat_graphs(TrainingSet& data, Index k);

/// The mean of the S_m.
Graph mean_heat_graph(TrainingSet& data, Index k);

const std::vector<ClassNeighbours>& class_neighbours(TrainingSet& data, Index k);

}  // namespace viewfold
