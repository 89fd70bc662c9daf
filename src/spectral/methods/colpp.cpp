#include <algorithm>
#include <cmath>

#include "linalg/factor.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/embedding.hpp"
#include "spectral/shrinkage.hpp"
#include "spectral/view_graphs.hpp"
#include "training/iterations.hpp"

namespace viewfold {
namespace {

/// 1 between two rows of which either lists the other.
Graph adjacency(const Neighbours& neighbours) {
  return heat_graph(neighbours, std::numeric_limits<double>::infinity());
}

/// The sum of the other views' graphs, with a mean degree of 1.
Graph graph_of_others(const std::vector<Graph>& graphs, std::size_t m) {
  Graph sum = diagonal_graph(Vector::Zero(graphs[m].rows()));
  for (std::size_t v = 0; v < graphs.size(); ++v) {
    sum = v == m ? sum : graph_sum(sum, graphs[v]);
  }
  return scaled(sum, 1 / degrees(sum).mean());
}

/// LPP of view m. With the same ridge on both sides, the least P^T X^T Lap X P is the greatest
/// P^T X^T S X P.
Eigenpairs preserve_locality(const RowSpace& space, std::size_t m, const Graph& graph,
                             double shrinkage, Index count) {
  Matrix constraint = space.through(m, diagonal_graph(degrees(graph)), m);
  shrink(constraint, shrinkage, false, space.rows(),
         static_cast<double>(space.data().feature_count(m)), constraint.trace());
  const Matrix lower = constraint_factor(std::move(constraint));
  Matrix objective = space.through(m, graph, m);
  solve_left(lower, Op::plain, objective);
  solve_right(lower, Op::transpose, objective);
  Eigenpairs pairs = leading_eigenpairs(std::move(objective), count);
  solve_left(lower, Op::transpose, pairs.vectors);
  pairs.vectors *= std::sqrt(space.rows());
  return pairs;
}

/// Whitened views of few rows can follow any graph, and the graphs then drift into noise. So an
/// estimate that shrinks at all is raised.
std::vector<double> shrinkage_for_graphs(const RowSpace& space, const PerView& given) {
  constexpr double kLeastEstimate = 0.99;
  std::vector<double> amounts = RidgeMap(space, given).shrinkage();
  for (double& amount : amounts) {
    amount = given.empty() && amount > 0 ? std::max(amount, kLeastEstimate) : amount;
  }
  return amounts;
}

Solution fit_colpp(TrainingSet& data, const CoLppOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage);
  const Index count =
      within_each_view(space, joint_components(space, options.n_components)).count();
  Summary summary{.shrinkage = shrinkage_for_graphs(space, options.shrinkage)};
  std::vector<Graph> graphs;
  for (const Neighbours& neighbours : view_neighbours(data, options)) {
    graphs.push_back(adjacency(neighbours));
  }
  std::vector<Matrix> directions(graphs.size());
  // Nothing makes the graphs settle, so the rounds are a schedule.
  IterationCallback callback(summary, "colpp", options.max_iter, kScheduleDone);
  callback.start(static_cast<double>(count * std::ssize(graphs)));
  while (callback.running()) {
    double loss = 0;
    bool repeated = true;
    for (const Index m : turn_order(space)) {
      Eigenpairs pairs =
          preserve_locality(space, m, graph_of_others(graphs, m), summary.shrinkage[m], count);
      loss += static_cast<double>(count) - pairs.values.sum();
      directions[m] = std::move(pairs.vectors);
      const ScaledView scores(View(space.project(m, directions[m])));
      Graph next = adjacency(nearest_present(data, m, scores, NeighbourSearch::of(options)));
      repeated = repeated && next.starts == graphs[m].starts && next.columns == graphs[m].columns;
      graphs[m] = std::move(next);
    }
    callback(loss, repeated);
  }
  summary.evaluations = std::ssize(summary.loss_history);
  Solution solution = space.solution(aligned_directions(space, directions));
  solution.summary = std::move(summary);
  return solution;
}

}  // namespace

Method CoLppOptions::method() {
  Method colpp = make_method(
      fit_colpp,
      {.class_name = "CoLPP",
       .summary = "Projects each view so that it keeps the other views' neighbours together.",
       .provenance = Provenance::reconstructed,
       .source = "From the abstract of Zhao, Evans and Dugelay 2013. The ridge, the order of the "
                 "views, the form for more than two and the final alignment are ours."});
  colpp.nested = false;
  return colpp;
}

}  // namespace viewfold
