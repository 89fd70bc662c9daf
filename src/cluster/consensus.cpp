// The default clusterer. No one geometry suits all data, and each has poor local optima, so it
// partitions eleven embeddings, keeps the partitions that the views' neighbours bear out, and takes
// their consensus.
#include <algorithm>
#include <cmath>

#include "cluster/clusterers.hpp"
#include "cluster/ensemble.hpp"
#include "data/dense.hpp"
#include "graph/kmeans.hpp"

namespace viewfold {
namespace {

/// The number of parts that the graph nearly falls into, if a wide gap makes that plain.
std::optional<Index> count_of_parts(const Graph& graph, Index most) {
  constexpr double kFloor = 0.003;  // a thin cluster has eigenvalues this small within itself
  constexpr double kWideGap = 5;
  const Eigen::ArrayXd values =
      laplacian_eigenpairs(normalised_laplacian(graph), most + 1, kLooseTolerance).values;
  Index place = 0;
  const double gap =
      (values.tail(most - 1) / (values.segment(1, most - 1) + kFloor)).maxCoeff(&place);
  return gap > kWideGap ? std::optional(place + 2) : std::nullopt;
}

/// The numbers of clusters, up to `most`, whose support is near the best; and the spectrum.
std::pair<Range, Vector> supported_counts(const Graph& graph, Index most, Index seed) {
  constexpr double kNearBest = 0.97;
  const Eigenpairs pairs =
      laplacian_eigenpairs(normalised_laplacian(graph), most + 1, kLooseTolerance);
  std::vector<Index> counts{2};
  while (counts.back() < most) {
    counts.push_back(std::min(most, counts.back() + std::max<Index>(1, counts.back() / 6)));
  }
  std::vector<double> support(counts.size());
  parallel_for(std::ssize(counts), [&](Index at) {
    const Matrix embedding = on_unit_sphere(pairs.vectors.leftCols(counts[at]));
    support[at] =
        modularity(graph, k_means(embedding, counts[at], seed, 2, kLloydRounds).cluster_of);
  });
  const double best = std::ranges::max(support);
  const auto is_near = [&](double own) { return own >= std::min(best, kNearBest * best); };
  const Index first = counts[std::ranges::find_if(support, is_near) - support.begin()];
  const Index last =
      counts.rbegin()[std::find_if(support.rbegin(), support.rend(), is_near) - support.rbegin()];
  return {{first, last - first + 1}, pairs.values};
}

}  // namespace

Clusters consensus_clusters(const Views& views, Index clusters, const ClusterOptions& options) {
  constexpr Index kRestarts = 10;
  const Ensemble ensemble(views, clusters, options);
  const std::vector<Partition> all = ensemble.partitions();
  const Graph graph = ensemble.whole_graph();
  std::vector<double> support(all.size());
  parallel_for(std::ssize(all), [&](Index at) { support[at] = modularity(graph, all[at]); });
  std::vector<Index> order = index_run(0, std::ssize(all));
  std::ranges::stable_sort(order, std::greater(), [&](Index at) { return support[at]; });
  std::vector<Partition> kept;
  for (std::size_t at = 0; 2 * at < all.size(); ++at) {
    kept.push_back(all[order[at]]);
  }
  // Spectral clustering of the graph that joins two rows in each partition that does.
  const Matrix embedding =
      on_unit_sphere(leading_scores(ScaledView(View(scaled_indicator(kept, clusters))), clusters));
  return {.labels =
              ensemble.extended(k_means(embedding, clusters, options.seed,
                                        clusters > kManyClusters ? 2 : kRestarts, kLloydRounds)
                                    .cluster_of)};
}

Index suggested_clusters(const Views& views, const ClusterOptions& options) {
  constexpr Index kUsualClusters = 10;
  constexpr Index kLeastRows = 5;  // of a cluster, on average
  constexpr std::array<Index, 2> kLimits{30, 150};
  const Index room = views.front().rows() / kLeastRows;
  if (room <= 2) {
    return 2;
  }
  const Ensemble ensemble(views, kUsualClusters, options);
  Index suggested = 2;
  for (const Index limit : kLimits) {
    const Index most = std::min(limit, room);
    if (const std::optional<Index> parts = count_of_parts(ensemble.joined_graph(), most)) {
      return *parts;
    }
    const auto [counts, values] = supported_counts(ensemble.whole_graph(), most, options.seed);
    suggested = std::ranges::max(
        index_run(counts.first, counts.count), {},
        [&values = values](Index count) { return values(count) - values(count - 1); });
    if (counts.end() <= most || most == room) {
      break;
    }
  }
  return suggested;
}

}  // namespace viewfold
