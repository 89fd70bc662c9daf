#include "base/fail.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/view_graphs.hpp"
#include "viewfold/methods/unsupervised.hpp"

namespace viewfold {
namespace {

Solution fit_lpcca(TrainingSet& data, const LpccaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  const std::vector<Graph>& graphs = heat_graphs(data, NeighbourSearch::of(options));
  const auto local_scatter = [&](std::size_t m, std::size_t v) {
    const Graph shared = shared_edges(graphs[m], graphs[v]);
    if (shared.values.empty()) {
      fail("no two rows are neighbours in both view '{}' and view '{}'; raise n_neighbors above {}",
           data.name(m), data.name(v), options.n_neighbors);
    }
    return space.through(m, laplacian(shared), v);
  };
  return solve(space,
               {.cross = local_scatter,
                .constraint = [&](std::size_t m) { return local_scatter(m, m); },
                .shrinkage = options.shrinkage},
               paired_components(space, options.n_components));
}

}  // namespace

void LpccaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
  add_neighbours(table, n_neighbors);
  add_probes(table, n_probes);
}

Method LpccaOptions::method() {
  return make_method(fit_lpcca,
                     {.class_name = "LPCCA",
                      .summary = "Correlates the differences between neighbours.",
                      .source = "Sun and Chen 2007; the form for more than two views is ours"});
}

}  // namespace viewfold
