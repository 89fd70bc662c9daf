#include "graph/kmeans.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A row per point and a column per centre.
Matrix squared_distances(const Matrix& points, const Vector& norms, const Matrix& centres) {
  Matrix distances = norms.replicate(1, centres.rows());
  distances.rowwise() += centres.rowwise().squaredNorm().transpose();
  multiply<double>(points, Op::plain, centres, Op::transpose, distances, -2, 1);
  return distances;
}

Index draw_by_weight(const Vector& weights, Random& random) {
  double left = random.uniform() * weights.sum();
  for (Index row = 0; row + 1 < weights.size(); ++row) {
    left -= weights[row];
    if (left < 0) {
      return row;
    }
  }
  return weights.size() - 1;
}

Matrix greedy_k_means_plus_plus(const Matrix& points, const Vector& norms, Index clusters,
                                Random& random) {
  Matrix centres(clusters, points.cols());
  Matrix candidates(2 + static_cast<Index>(std::log(clusters)), points.cols());
  Vector nearest = Vector::Constant(points.rows(), kInfinity);
  for (Index centre = 0; centre < clusters; ++centre) {
    for (auto row : candidates.rowwise()) {
      row = points.row(centre == 0 ? random.below(points.rows()) : draw_by_weight(nearest, random));
    }
    const Matrix with_each = squared_distances(points, norms, candidates)
                                 .cwiseMax(0.0)
                                 .cwiseMin(nearest.replicate(1, candidates.rows()));
    Index best = 0;
    if (centre > 0) {
      with_each.colwise().sum().minCoeff(&best);
    }
    centres.row(centre) = candidates.row(best);
    nearest = with_each.col(best);
  }
  return centres;
}

Clustering lloyd(const Matrix& points, const Vector& norms, Matrix centres, Index most_rounds) {
  Clustering result{.cluster_of = std::vector<std::int32_t>(points.rows(), -1)};
  bool moved = true;
  for (Index round = 0; moved && round < most_rounds; ++round) {
    checkpoint();
    const Matrix distances = squared_distances(points, norms, centres);
    Matrix sums = Matrix::Zero(centres.rows(), centres.cols());
    Vector counts = Vector::Zero(centres.rows());
    moved = false;
    result.inertia = 0;
    for (Index row = 0; row < points.rows(); ++row) {
      // Two passes are faster than one that tracks the place, which does not vectorise.
      const auto own = distances.row(row);
      const double least = own.minCoeff();
      std::int32_t cluster = 0;
      while (own(cluster) > least) {
        ++cluster;
      }
      result.inertia += least;
      moved = std::exchange(result.cluster_of[row], cluster) != cluster || moved;
      sums.row(cluster) += points.row(row);
      ++counts[cluster];
    }
    for (Index cluster = 0; cluster < centres.rows(); ++cluster) {
      if (counts[cluster] > 0) {
        centres.row(cluster) = sums.row(cluster) / counts[cluster];
      }
    }
  }
  result.centres = std::move(centres);
  return result;
}

}  // namespace

Clustering k_means(Matrix points, Index clusters, Index seed, Index restarts, Index most_rounds) {
  require_memory(16.0 * static_cast<double>(points.rows()) * static_cast<double>(clusters),
                 "k-means");
  const Eigen::RowVectorXd mean = points.colwise().mean();
  points.rowwise() -= mean;
  const Vector norms = points.rowwise().squaredNorm();
  std::vector<Clustering> runs(restarts);
  parallel_for(restarts, [&](Index run) {
    Random random(seed, run);
    runs[run] = lloyd(points, norms, greedy_k_means_plus_plus(points, norms, clusters, random),
                      most_rounds);
  });
  Clustering best =
      std::move(*std::min_element(runs.begin(), runs.end(), [](const auto& a, const auto& b) {
        return a.inertia < b.inertia;
      }));
  best.centres.rowwise() += mean;
  return best;
}

}  // namespace viewfold
