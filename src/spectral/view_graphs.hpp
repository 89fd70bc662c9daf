#pragma once

#include <vector>

#include "graph/graphs.hpp"
#include "training/training_set.hpp"

// Each view's neighbour graphs, found once per training set and search.
namespace viewfold {

/// A method's options n_neighbors and n_probes.
struct NeighbourSearch {
  Index k;
  Index probes;

  template <class Options>
  static NeighbourSearch of(const Options& options) {
    return {options.n_neighbors, options.n_probes};
  }

  /// Tells apart the searches that may give different neighbours.
  [[nodiscard]] std::vector<double> key(const TrainingSet& data) const;
  [[nodiscard]] std::string name(const TrainingSet& data) const;
};

void add_probes(OptionTable& table, Index& field);

/// The nearest others in `rows`, which stand for view m. A row that lacks the view has none, and is
/// no other's.
Neighbours nearest_present(TrainingSet& data, std::size_t m, const ScaledView& rows,
                           NeighbourSearch search);

/// S_m: the heat kernel on each row's k nearest rows, with the view's mean squared distance as
/// bandwidth.
const std::vector<Graph>& heat_graphs(TrainingSet& data, NeighbourSearch search);

/// The mean of the S_m.
Graph mean_heat_graph(TrainingSet& data, NeighbourSearch search);

const std::vector<ClassNeighbours>& class_neighbours(TrainingSet& data, NeighbourSearch search);

}  // namespace viewfold
