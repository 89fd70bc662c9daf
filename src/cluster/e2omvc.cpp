#include <algorithm>
#include <cmath>

#include "cluster/clusterers.hpp"
#include "cluster/one_step.hpp"
#include "cluster/scores.hpp"
#include "graph/kmeans.hpp"

namespace viewfold {
namespace {

/// Each row with mean 0 and variance 1 over its columns.
Matrix with_standard_rows(const ScaledView& centred) {
  const View& view = centred.source();
  // The result ignores a common offset, which would cost the inner products their digits.
  const double offset = view.is_sparse() ? 0 : centred.mean().mean();
  const ScaledView rows(view, Vector::Constant(view.cols(), offset), Vector::Ones(view.cols()));
  const auto width = static_cast<double>(view.cols());
  if (!suits_inner_products(rows)) {
    Matrix dense = view.to_dense();
    dense.colwise() -= Vector(dense.rowwise().mean());
    return std::sqrt(width) * on_unit_sphere(std::move(dense));
  }
  const Matrix sums = rows.project(Matrix::Ones(view.cols(), 1));
  Matrix products = rows.outer_gram(false) - (outer_gram(sums) / width);
  return std::sqrt(width) * on_unit_sphere(rows_with_products(std::move(products)));
}

/// Twice the square of the mean distance to the last neighbour.
double gaussian_bandwidth(const Neighbours& neighbours) {
  double sum = 0;
  for (Index row = 0; row < neighbours.rows(); ++row) {
    sum += std::sqrt(neighbours.values[neighbours.starts[row + 1] - 1]);
  }
  return sum > 0 ? 2 * std::pow(sum / static_cast<double>(neighbours.rows()), 2) : 1;
}

Matrix graph_embedding(const Matrix& rows, Index clusters) {
  constexpr Index kNeighbours = 15;
  const Neighbours neighbours = nearest_others(rows_of_matrix(rows), kNeighbours);
  const Graph graph = heat_graph(neighbours, gaussian_bandwidth(neighbours));
  return laplacian_eigenpairs(normalised_laplacian(graph), clusters, kOneStepTolerance).vectors;
}

/// The leading left singular vectors of K diag(K^T 1)^-1/2, where K joins rows to anchors.
Matrix anchor_embedding(const Matrix& rows, Index clusters, Index count, Index seed) {
  constexpr Index kAnchorsOfRow = 5;
  constexpr Index kRounds = 10;
  const Neighbours central = nearest(k_means(rows, count, seed, 1, kRounds).centres, rows, 1);
  Matrix anchors(count, rows.cols());
  for (Index at = 0; at < count; ++at) {
    anchors.row(at) = rows.row(central.columns[central.starts[at]]);
  }
  Neighbours graph = nearest(rows, anchors, std::min(kAnchorsOfRow, count));
  const double bandwidth = gaussian_bandwidth(graph);
  for (Index row = 0; row < graph.rows(); ++row) {
    Eigen::Map<Eigen::ArrayXd> own(graph.values.data() + graph.starts[row],
                                   graph.starts[row + 1] - graph.starts[row]);
    own = ((own.minCoeff() - own) / bandwidth).exp();
    own /= own.sum();
  }
  const Graph by_anchor = transposed(graph);
  const Vector factors = degrees(by_anchor).cwiseMax(1e-300).cwiseSqrt().cwiseInverse();
  const Matrix scatter =
      factors.asDiagonal() * product(by_anchor, product(graph, Matrix(factors.asDiagonal())));
  const Matrix right = factors.asDiagonal() * leading_eigenpairs(scatter, clusters).vectors;
  return orthonormal_columns(product(graph, right));
}

}  // namespace

Clusters e2omvc_clusters(const Views& views, Index clusters, const E2omvcOptions& options) {
  constexpr Index kMostRounds = 100;
  constexpr Index kMostWithoutAnchors = 2000;
  TrainingSet data = unscaled_views(views, options, E2omvcOptions::kClusterer);
  std::vector<Matrix> own;
  for (std::size_t m = 0; m < views.size(); ++m) {
    own.push_back(with_standard_rows(data.view(m)));
  }
  own = with_absent_rows_filled(std::move(own), data);
  own.push_back(joined_columns(own));
  const double share = options.anchor_share.value_or(data.rows() > kMostWithoutAnchors ? 0.05 : 0);
  const Index anchors = std::min<Index>(
      data.rows(), std::max(std::lround(share * static_cast<double>(data.rows())), 2 * clusters));
  parallel_for(std::ssize(own), [&](Index m) {
    own[m] = share > 0 ? anchor_embedding(own[m], clusters, anchors, options.seed)
                       : graph_embedding(own[m], clusters);
  });
  const Matrix joined = std::move(own.back());
  own.pop_back();

  Indicator indicator(joined, options.seed);
  // The eigenvectors' bases are arbitrary, so the rotations start where they agree.
  std::vector<Matrix> turned(own.size());  // H_m O_m
  std::ranges::transform(own, turned.begin(),
                         [&](const Matrix& h) { return turned_towards(h, joined); });
  Vector weights = Vector::Constant(std::ssize(own), 1 / static_cast<double>(own.size()));
  Matrix q = nearest_orthonormal(product_tn(joined, indicator.scaled()));
  const auto combination = [&] {
    Matrix sum =
        (options.joined_weight * joined) + (2 * options.beta * product_nt(indicator.scaled(), q));
    for (Index m = 0; m < weights.size(); ++m) {
      sum += weights(m) * turned[m];
    }
    return sum;
  };
  Matrix c = combination();
  for (Index round = 0; round < kMostRounds; ++round) {
    const Matrix h = nearest_orthonormal(c);
    parallel_for(weights.size(), [&](Index m) {
      turned[m] = turned_towards(own[m], h);
      weights(m) = turned[m].cwiseProduct(h).sum();
    });
    weights.normalize();
    q = nearest_orthonormal(product_tn(h, indicator.scaled()));
    indicator.sweep(product(h, q));
    c = combination();
    if (indicator.settles_at(c.cwiseProduct(h).sum())) {
      break;
    }
  }
  return indicator.result();
}

void E2omvcOptions::declare(OptionTable& table) {
  ClusterOptions::declare(table);
  table
      .add("joined_weight", joined_weight,
           "The paper's lambda: the weight of the joined views' embedding.")
      .between(0, 1e6);
  table.add("beta", beta, "Weight of the clusters in the common embedding.").between(0, 1e6);
  table
      .add("anchor_share", anchor_share,
           "The share of the rows that are anchors; there are at least two for each cluster. 0 "
           "takes a graph of 15 neighbours instead. auto is 0 up to 2,000 rows, and 0.05 beyond.")
      .between(0, 1);
}

}  // namespace viewfold
