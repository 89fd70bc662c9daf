#include "linalg/products.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/view_graphs.hpp"
#include "viewfold/methods/unsupervised.hpp"

namespace viewfold {
namespace {

Solution fit_slcr(TrainingSet& data, const SlcrOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  const Graph graph = graph_sum(diagonal_graph(Vector::Ones(data.rows())),
                                mean_heat_graph(data, NeighbourSearch::of(options)));
  const Graph weights = diagonal_graph(degrees(graph));
  // With the best decoders put in, what is left to maximise is |X^T S X P|^2.
  const auto smoothed = [&](std::size_t m, std::size_t v) { return space.through(m, graph, v); };
  const Matrix explained =
      gram(space.assemble([&](std::size_t m) { return smoothed(m, m); }, smoothed));
  return solve(space,
               {.diagonal = diagonal_of(space, explained),
                .cross = cross_of(space, explained),
                .constraint = [&](std::size_t m) { return space.through(m, weights, m); },
                .shrinkage = options.shrinkage},
               joint_components(space, options.n_components));
}

}  // namespace

void SlcrOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
  add_neighbours(table, n_neighbors);
  add_probes(table, n_probes);
}

Method SlcrOptions::method() {
  return make_method(fit_slcr,
                     {.class_name = "SLCR",
                      .summary = "Each embedding regresses the neighbouring rows of every view.",
                      .provenance = Provenance::reconstructed,
                      .source = "After Zhang, Zhang, Qiang, Deng and Jing 2021. The single shared "
                                "graph, the terms within a view and the constraint are ours."});
}

}  // namespace viewfold
