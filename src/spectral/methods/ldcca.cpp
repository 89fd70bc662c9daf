#include "spectral/eigenproblem.hpp"
#include "spectral/view_graphs.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

Solution fit_ldcca(TrainingSet& data, const LdccaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  std::vector<Graph> graphs;
  for (const ClassNeighbours& found : class_neighbours(data, NeighbourSearch::of(options))) {
    graphs.push_back(
        graph_sum(directed_graph(found.same), directed_graph(found.other), -options.eta));
  }
  const auto cross = [&](std::size_t m, std::size_t v) {
    return space.through(m, graph_sum(graphs[v], transposed(graphs[m])), v);
  };
  return solve(space,
               {.cross = cross, .constraint = total_scatter(space), .shrinkage = options.shrinkage},
               local_class_components(space, options.n_components));
}

}  // namespace

void LdccaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kLocalClassComponentsHelp);
  add_shrinkage(table, shrinkage);
  add_neighbours(table, n_neighbors);
  add_probes(table, n_probes);
  table.add("eta", eta, "Weight of the other-class neighbours.")
      .at_least(0)
      .grid({0.0, 0.01, 0.1, 0.3, 1.0});
}

Method LdccaOptions::method() {
  return make_method(
      fit_ldcca,
      {.class_name = "LDCCA",
       .summary = "Correlates each row with its same-class neighbours and against the others.",
       .needs_labels = true,
       .source = "Peng, Zhang and Zhang 2010; here a row is not its own neighbour"});
}

}  // namespace viewfold
