#include "spectral/view_graphs.hpp"

#include <fmt/format.h>

#include "graph/cells.hpp"

namespace viewfold {

std::vector<double> NeighbourSearch::key(const TrainingSet& data) const {
  return {static_cast<double>(k), static_cast<double>(probes),
          probes > 0 ? static_cast<double>(data.seed()) : 0};
}

std::string NeighbourSearch::name(const TrainingSet& data) const {
  return fmt::format("{}", fmt::join(key(data), " "));
}

void add_probes(OptionTable& table, Index& field) {
  table
      .add("n_probes", field,
           "0 finds neighbours exactly, in time n^2. Otherwise the rows are clustered into sqrt(n) "
           "cells, and each row searches only this many of the nearest; 16 suits 100,000 rows or "
           "more.")
      .at_least(0);
}

const std::vector<Graph>& heat_graphs(TrainingSet& data, NeighbourSearch search) {
  return data.cached<std::vector<Graph>>("heat graphs " + search.name(data), {}, [&] {
    std::vector<Graph> graphs;
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      graphs.push_back(
          heat_graph(nearest_others(data.compact(m), search.k, {search.probes, data.seed()}),
                     data.mean_squared_distance(m)));
    }
    return graphs;
  });
}

Graph mean_heat_graph(TrainingSet& data, NeighbourSearch search) {
  const std::vector<Graph>& graphs = heat_graphs(data, search);
  Graph sum = graphs.front();
  for (std::size_t m = 1; m < graphs.size(); ++m) {
    sum = graph_sum(sum, graphs[m]);
  }
  return scaled(std::move(sum), 1 / static_cast<double>(graphs.size()));
}

const std::vector<ClassNeighbours>& class_neighbours(TrainingSet& data, NeighbourSearch search) {
  return data.cached<std::vector<ClassNeighbours>>(
      "class neighbours " + search.name(data), {}, [&] {
        std::vector<ClassNeighbours> found;
        for (std::size_t m = 0; m < data.view_count(); ++m) {
          found.push_back(nearest_by_class(data.compact(m), data.labels(), search.k,
                                           {search.probes, data.seed()}));
        }
        return found;
      });
}

}  // namespace viewfold
