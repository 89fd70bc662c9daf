#include <fmt/core.h>

#include "graph/class_metrics.hpp"
#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

/// Averages each row with its neighbours.
Graph patch_means(const Neighbours& neighbours) {
  Graph patches =
      graph_sum(directed_graph(neighbours), diagonal_graph(Vector::Ones(neighbours.rows())));
  const Vector sizes = degrees(patches);
  for (Index row = 0; row < patches.rows(); ++row) {
    std::fill(patches.values.begin() + patches.starts[row],
              patches.values.begin() + patches.starts[row + 1], 1 / sizes(row));
  }
  return patches;
}

/// R_m: the mean of the patch averages under the three metrics.
const std::vector<Graph>& patch_graphs(TrainingSet& data, Index k) {
  return data.cached<std::vector<Graph>>(fmt::format("patch graphs {}", k), {}, [&] {
    std::vector<Graph> graphs;
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      const auto patches = [&](Distance metric) {
        const ScaledView& rows = data.is_truncated(m) ? data.compact(m) : data.view(m);
        return patch_means(nearest_in_class(rows, data.labels(), k, metric));
      };
      graphs.push_back(
          scaled(graph_sum(graph_sum(patches(Distance::euclidean), patches(Distance::city_block)),
                           patches(Distance::cosine)),
                 1.0 / 3));
    }
    return graphs;
  });
}

Solution fit_mpecca(TrainingSet& data, const MpeccaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  const std::vector<Graph>& patches = patch_graphs(data, options.n_neighbors);
  return solve(space,
               {.cross = [&](std::size_t m,
                             std::size_t v) { return space.through(patches[m], m, patches[v], v); },
                .constraint = [&](std::size_t m) { return space.within_class(m); },
                .shrinkage = options.shrinkage},
               local_class_components(space, options.n_components));
}

}  // namespace

void MpeccaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kLocalClassComponentsHelp);
  add_shrinkage(table, shrinkage);
  add_neighbours(table, n_neighbors);
}

Method MpeccaOptions::method() {
  return make_method(
      fit_mpecca,
      {.class_name = "MPECCA",
       .summary = "Correlates the centres of same-class patches found under three metrics.",
       .needs_labels = true,
       .provenance = Provenance::reconstructed,
       .source = "After Su, Ge and Yuan 2016, from a one-sentence description: low confidence. The "
                 "metrics, their equal weights and the use of patch centres are ours."});
}

}  // namespace viewfold
