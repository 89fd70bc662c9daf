#include "spectral/view_graphs.hpp"

#include <fmt/format.h>

#include <numeric>

#include "graph/cells.hpp"

namespace viewfold {
namespace {

// A row that lacks a view lies at its mean, where it would be the neighbour of all.
ScaledView present_part(TrainingSet& data, std::size_t m, const ScaledView& all) {
  return data.holes(m).absent.empty()
             ? all
             : ScaledView(all.source().take_rows(data.present_rows(m)), all.mean(), all.scale());
}

/// Neighbours among that part, numbered as all the rows are.
Neighbours among_all(TrainingSet& data, std::size_t m, Neighbours found) {
  if (data.holes(m).absent.empty()) {
    return found;
  }
  const std::vector<Index> rows = data.present_rows(m);
  for (std::int32_t& col : found.columns) {
    col = static_cast<std::int32_t>(rows[col]);
  }
  std::vector<std::int64_t> starts(data.rows() + 1);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    starts[rows[at] + 1] = found.starts[at + 1] - found.starts[at];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return {data.rows(), std::move(starts), std::move(found.columns), std::move(found.values)};
}

}  // namespace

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

Neighbours nearest_present(TrainingSet& data, std::size_t m, const ScaledView& rows,
                           NeighbourSearch search) {
  return among_all(
      data, m, nearest_others(present_part(data, m, rows), search.k, {search.probes, data.seed()}));
}

const std::vector<Graph>& heat_graphs(TrainingSet& data, NeighbourSearch search) {
  return data.cached<std::vector<Graph>>("heat graphs " + search.name(data), {}, [&] {
    std::vector<Graph> graphs;
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      graphs.push_back(heat_graph(nearest_present(data, m, data.compact(m), search),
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
          ClassNeighbours own = nearest_by_class(present_part(data, m, data.compact(m)),
                                                 data.labels().take_rows(data.present_rows(m)),
                                                 search.k, {search.probes, data.seed()});
          found.push_back(
              {among_all(data, m, std::move(own.same)), among_all(data, m, std::move(own.other))});
        }
        return found;
      });
}

}  // namespace viewfold
