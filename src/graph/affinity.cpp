#include "graph/affinity.hpp"

#include <algorithm>
#include <array>

namespace viewfold {

Graph normalised_laplacian(Graph graph) {
  const Vector sums = degrees(graph);
  const Vector factors = (sums.array() > 0).select(sums.array().rsqrt(), 0);
  for (Index row = 0; row < graph.rows(); ++row) {
    for (auto at = graph.starts[row]; at < graph.starts[row + 1]; ++at) {
      graph.values[at] = graph.values[at] * factors(row) * factors(graph.columns[at]);
    }
  }
  return graph_sum(diagonal_graph(Vector::Ones(graph.rows())), graph, -1);
}

Neighbours adaptive_weights(Neighbours found) {
  constexpr double kTie = 1e-9;
  for (Index row = 0; row < found.rows(); ++row) {
    Eigen::Map<Eigen::ArrayXd> own(found.values.data() + found.starts[row],
                                   found.starts[row + 1] - found.starts[row]);
    const double last = own.maxCoeff();
    own = last - own;
    if (own.maxCoeff() <= kTie * last) {
      own.setOnes();
    }
    own /= own.sum();
  }
  return found;
}

Graph adaptive_graph(const ScaledView& rows, Index k) {
  const Graph incoming = scaled(transposed(adaptive_weights(nearest_others(rows, k + 1))), 0.5);
  return graph_sum(incoming, transposed(incoming));
}

double modularity(const Graph& graph, const std::vector<std::int32_t>& cluster_of) {
  Vector volumes = Vector::Zero(std::ranges::max(cluster_of) + 1);
  double within = 0;
  for (Index row = 0; row < graph.rows(); ++row) {
    std::array<double, 2> sums{};  // to other clusters, and to its own; a branch would mispredict
    for (auto at = graph.starts[row]; at < graph.starts[row + 1]; ++at) {
      sums[cluster_of[graph.columns[at]] == cluster_of[row] ? 1 : 0] += graph.values[at];
    }
    volumes(cluster_of[row]) += sums[0] + sums[1];
    within += sums[1];
  }
  return (within / volumes.sum()) - (volumes / volumes.sum()).squaredNorm();
}

}  // namespace viewfold
