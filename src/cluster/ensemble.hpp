#pragma once

#include "cluster/spectral.hpp"

namespace viewfold {

/// Of the eigenvectors and the k-means of an ensemble, whose members need not be exact.
inline constexpr double kLooseTolerance = 1e-3;
inline constexpr Index kLloydRounds = 20;
/// Among more clusters than this, every start of k-means is wrong in a few and right in most.
inline constexpr Index kManyClusters = 30;

/// Embeddings and neighbour graphs of the views under two scalings. Beyond 2,000 rows they hold
/// half of the rows, or more if the clusters need them.
class Ensemble {
 public:
  Ensemble(const Views& views, Index clusters, const ClusterOptions& options);

  /// k-means of each embedding, from a few starts.
  [[nodiscard]] std::vector<Partition> partitions() const;

  /// The labels of all rows from those of the ensemble's own, by a vote of the nearest.
  [[nodiscard]] Partition extended(const Partition& own) const;

  /// The sum of the graphs of the joined views.
  [[nodiscard]] Graph joined_graph() const;
  /// That and the views' own graphs, which count more. Its modularity judges a partition.
  [[nodiscard]] Graph whole_graph() const;

 private:
  Index clusters_;
  Index seed_;
  std::vector<Index> rows_;
  Matrix points_;  // all the rows, under both scalings
  std::vector<Graph> by_view_;
  std::vector<Graph> joined_;
  std::vector<Matrix> linear_;  // the embeddings that need no graph
};

}  // namespace viewfold
