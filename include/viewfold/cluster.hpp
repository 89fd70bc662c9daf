#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "viewfold/fit.hpp"

// Clusters rows without labels. docs/clustering.md describes the methods.
namespace viewfold {

/// Each row's cluster, from 0.
using Partition = std::vector<std::int32_t>;

/// Of a row that holds no value in any view.
inline constexpr std::int32_t kNoCluster = -1;

/// The options of the default clusterer, which the others have too.
struct ClusterOptions {
  static constexpr std::string_view kClusterer = "cluster";
  /// At least 2. Empty suggests a number.
  std::optional<Index> n_clusters;
  /// Whether to measure Clusters::stability even though `n_clusters` is given.
  bool stability = false;
  /// Beyond this many rows a sample of them is clustered, and the others are assigned.
  Index max_rows = 20000;
  /// As CommonOptions::preprocess.
  std::string preprocess = "none";
  /// Seed of every random choice; at least 0.
  Index seed = 0;

  void declare(OptionTable& table);
};

/// Unified one-step multi-view spectral clustering.
struct UomvscOptions : ClusterOptions {
  static constexpr std::string_view kClusterer = "uomvsc";
  /// The paper's lambda: the share of the graphs on the spectral embeddings; from 0 to 1.
  double embedding_weight = 0.5;
  /// Neighbours of each row in the graphs; at least 1.
  Index n_neighbors = 15;

  void declare(OptionTable& table);  // NOLINT(bugprone-derived-method-shadowing-base-method)
};

/// Efficient and effective one-step multiview clustering.
struct E2omvcOptions : ClusterOptions {
  static constexpr std::string_view kClusterer = "e2omvc";
  /// The paper's lambda: the weight of the joined views' embedding; at least 0.
  double joined_weight = 0.1;
  /// Weight of the clusters in the common embedding; at least 0.
  double beta = 0.1;
  /// The share of the rows that are anchors, from 0 to 1, where 0 takes a graph of 15 neighbours
  /// instead. Empty is 0 up to 2,000 rows, and 0.05 beyond.
  std::optional<double> anchor_share;

  void declare(OptionTable& table);  // NOLINT(bugprone-derived-method-shadowing-base-method)
};

struct Clusters {
  Partition labels;      ///< numbered by falling size
  Index n_clusters = 0;  ///< fewer than were asked for only if rows repeat
  /// The mean adjusted Rand index between these clusters and those of random halves of the rows: 1
  /// where they are the same. Empty unless the number was suggested, or `stability` was set.
  std::optional<double> stability;
  std::vector<double> objective;      ///< after each round; empty for the default clusterer
  std::vector<std::string> warnings;  ///< a line each
};

/// Every clusterer with its options, the default first.
const std::vector<MethodInfo>& clusterers();

/// Null if there is none of this name.
const MethodInfo* find_clusterer(std::string_view name);

/// Reads the data's views and covariates alone. Throws InputError for bad data or options.
Clusters cluster(const Dataset& data, std::string_view clusterer, const Settings& settings = {},
                 const Control& control = {});

/// By the clusterer that the options belong to: `cluster(views, ClusterOptions{.n_clusters = 5})`.
template <std::derived_from<ClusterOptions> Options = ClusterOptions>
Clusters cluster(const Views& views, const Options& options = {}, const Control& control = {}) {
  return cluster(Dataset{.views = views}, Options::kClusterer, to_settings(options), control);
}

/// A model whose `predict` assigns new rows to the clusters: a `multikernel` classifier of the
/// rows' labels, which holds none of the rows. `settings` are those of the clusterer.
Model assignment_model(const Dataset& data, const Partition& labels, const Settings& settings = {},
                       const Control& control = {});

/// Of clusters with classes, over the rows that have a label.
struct Agreement {
  double accuracy = 0;  ///< under the best one-to-one matching of clusters to classes
  double nmi = 0;       ///< mutual information over the mean of the two entropies
};

Agreement agreement(const Partition& clusters, const Labels& labels);

}  // namespace viewfold
