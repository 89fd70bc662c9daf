#include "spectral/view_graphs.hpp"

#include <fmt/core.h>

namespace viewfold {

const std::vector<Graph>& heat_graphs(TrainingSet& data, Index k) {
  return data.cached<std::vector<Graph>>(fmt::format("heat graphs {}", k), {}, [&] {
    std::vector<Graph> graphs;
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      graphs.push_back(
          heat_graph(nearest_others(data.compact(m), k), data.mean_squared_distance(m)));
    }
    return graphs;
  });
}

Graph mean_heat_graph(TrainingSet& data, Index k) {
  const std::vector<Graph>& graphs = heat_graphs(data, k);
  Graph sum = graphs.front();
  for (std::size_t m = 1; m < graphs.size(); ++m) {
    sum = graph_sum(sum, graphs[m]);
  }
  return scaled(std::move(sum), 1 / static_cast<double>(graphs.size()));
}

const std::vector<ClassNeighbours>& class_neighbours(TrainingSet& data, Index k) {
  return data.cached<std::vector<ClassNeighbours>>(fmt::format("class neighbours {}", k), {}, [&] {
    std::vector<ClassNeighbours> found;
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      found.push_back(nearest_by_class(data.compact(m), data.labels(), k));
    }
    return found;
  });
}

}  // namespace viewfold
