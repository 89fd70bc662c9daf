#include "graph/affinity.hpp"
#include "spectral/embedding.hpp"
#include "spectral/view_graphs.hpp"

namespace viewfold {
namespace {

Solution fit_mse(TrainingSet& data, const MseOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  std::vector<SymmetricOperator> laplacians;
  const std::vector<Graph>& graphs = heat_graphs(data, NeighbourSearch::of(options));
  for (std::size_t m = 0; m < graphs.size(); ++m) {
    const Graph borrowed = borrowed_rows(data, graphs, m);
    const Graph graph = graph_sum(graphs[m], graph_sum(borrowed, transposed(borrowed)), 0.5);
    laplacians.emplace_back(
        [own = normalised_laplacian(graph)](ConstBlock block) { return product(own, block); });
  }
  return weighted_embedding(space, laplacians, options);
}

}  // namespace

void MseOptions::declare(OptionTable& table) {
  NeighbourhoodOptions::declare(table);
  table.add("exponent", exponent, "Exponent r of the view weights; larger makes them more equal.")
      .between(1.1, 100);
}

Method MseOptions::method() {
  Method mse = make_method(
      fit_mse, {.class_name = "MSE",
                .summary = "Laplacian eigenmaps of a learned mixture of the views' graphs.",
                .source = "Xia, Tao, Mei and Zhang 2010; the regression for new rows is ours"});
  mse.nested = false;
  return mse;
}

}  // namespace viewfold
