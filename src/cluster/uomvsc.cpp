#include "cluster/clusterers.hpp"
#include "cluster/one_step.hpp"
#include "cluster/scores.hpp"

namespace viewfold {
namespace {

/// The view with each column's range brought to 1.
Matrix in_unit_range(TrainingSet& data, std::size_t m) {
  const ScaledView& view = data.view(m);
  const Eigen::ArrayXd ranges = data.stats(m).greatest - data.stats(m).least;
  const ScaledView rows(view.source(), view.mean(),
                        (view.scale().array() > 0).select(ranges.inverse(), 0));
  return suits_inner_products(rows) ? rows_with_products(rows.outer_gram(false))
                                    : rows.load(rows.all_rows());
}

/// sum_m weights(m) N_m block, where N_m = I - laplacians[m].
Matrix mixture_times(const std::vector<Graph>& laplacians, const Vector& weights,
                     const Matrix& block) {
  Matrix sum = weights.sum() * block;
  for (Index m = 0; m < weights.size(); ++m) {
    sum -= weights(m) * product(laplacians[m], block);
  }
  return sum;
}

}  // namespace

Clusters uomvsc_clusters(const Views& views, Index clusters, const UomvscOptions& options) {
  constexpr Index kMostRounds = 30;
  TrainingSet data = unscaled_views(views, options, UomvscOptions::kClusterer);
  std::vector<Matrix> rows;
  for (std::size_t m = 0; m < views.size(); ++m) {
    rows.push_back(in_unit_range(data, m));
  }
  rows = with_absent_rows_filled(std::move(rows), data);
  rows.push_back(joined_columns(rows));

  // The graphs of the views come first, and then those of their spectral embeddings.
  const Index count = std::ssize(rows);
  std::vector<Graph> laplacians(2 * count);
  parallel_for(count, [&](Index m) {
    const auto laplacian_of = [&](const Matrix& points) {
      return normalised_laplacian(adaptive_graph(rows_of_matrix(points), options.n_neighbors));
    };
    laplacians[m] = laplacian_of(rows[m]);
    laplacians[count + m] = laplacian_of(
        on_unit_sphere(laplacian_eigenpairs(laplacians[m], clusters, kOneStepTolerance).vectors));
  });
  const double lambda = options.embedding_weight;
  const Graph start =
      graph_sum(scaled(laplacians[count - 1], 1 - lambda), laplacians.back(), lambda);
  Matrix h = laplacian_eigenpairs(start, clusters, kOneStepTolerance).vectors;
  Indicator indicator(h, options.seed);
  h = turned_towards(h, indicator.scaled());  // the eigenvectors' basis is arbitrary

  for (Index round = 0; round < kMostRounds; ++round) {
    const Matrix& f = indicator.scaled();
    std::vector<Matrix> images(laplacians.size());
    Vector weights(2 * count);
    parallel_for(2 * count, [&](Index at) {
      images[at] = f - product(laplacians[at], f);
      weights(at) = images[at].cwiseProduct(h).sum();
    });
    weights.head(count) = (1 - lambda) * weights.head(count).normalized();
    weights.tail(count) = lambda * weights.tail(count).normalized();
    Matrix mixed = Matrix::Zero(f.rows(), clusters);
    for (Index at = 0; at < weights.size(); ++at) {
      mixed += weights(at) * images[at];
    }
    h = nearest_orthonormal(mixed);
    const Matrix scores = mixture_times(laplacians, weights, h);
    indicator.sweep(scores);
    if (indicator.settles_at(scores.cwiseProduct(indicator.scaled()).sum())) {
      break;
    }
  }
  return indicator.result();
}

void UomvscOptions::declare(OptionTable& table) {
  ClusterOptions::declare(table);
  table
      .add("embedding_weight", embedding_weight,
           "The paper's lambda: the share of the graphs on the views' spectral embeddings.")
      .between(0, 1);
  table.add("n_neighbors", n_neighbors, "Neighbours of each row in the graphs.").at_least(1);
}

}  // namespace viewfold
