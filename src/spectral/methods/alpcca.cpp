#include "spectral/eigenproblem.hpp"
#include "spectral/view_graphs.hpp"
#include "viewfold/methods/unsupervised.hpp"

namespace viewfold {
namespace {

Solution fit_alpcca(TrainingSet& data, const AlpccaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage);
  const auto cross = [&](std::size_t m, std::size_t v) -> Matrix {
    if (options.n_neighbors == 0) {
      return space.gram(m, v);
    }
    const std::vector<Graph>& graphs = heat_graphs(data, NeighbourSearch::of(options));
    return space.gram(m, v) + space.through(m, graph_sum(graphs[m], graphs[v]), v);
  };
  return solve(space,
               {.cross = cross, .constraint = total_scatter(space), .shrinkage = options.shrinkage},
               paired_components(space, options.n_components));
}

}  // namespace

void AlpccaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
  add_neighbours(table, n_neighbors);
  table.at_least(0);  // empty graphs leave CCA
  add_probes(table, n_probes);
}

Method AlpccaOptions::method() {
  return make_method(
      fit_alpcca,
      {.class_name = "ALPCCA",
       .summary = "CCA that also correlates each row with its neighbours in the other views.",
       .source = "Wang and Zhang 2013; the bandwidth rule and the form for more than two views are "
                 "ours"});
}

}  // namespace viewfold
