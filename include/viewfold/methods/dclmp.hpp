#pragma once

#include "viewfold/fit.hpp"

namespace viewfold {

/// Discriminative correlation learning with manifold preservation.
struct DclmpOptions {
  static constexpr std::string_view kMethod = "dclmp";
  /// Width of each view's embedding. Empty is the larger of 30 and classes - 1, or what the data
  /// allows.
  std::optional<Index> n_components;
  /// Neighbours of each row in the graphs; at least 1.
  Index n_neighbors = 5;
  /// How many of sqrt(n) k-means cells a row searches for neighbours; 0 searches exactly.
  Index n_probes = 0;
  /// Weight of the scatter among same-class neighbours; at least 0.
  double within_weight = 1;
  /// Weight of the scatter among other-class neighbours; at least 0.
  double between_weight = 1;

  void declare(OptionTable& table);
  static Method method();
};

/// DCLMP as a metric on the geodesic between its two scatters.
struct CdclmpOptions {
  static constexpr std::string_view kMethod = "cdclmp";
  /// Width of each view's embedding. Empty is the summed ranks of the views, or fewer for very
  /// wide ones.
  std::optional<Index> n_components;
  /// Neighbours of each row in the graphs; at least 1.
  Index n_neighbors = 5;
  /// How many of sqrt(n) k-means cells a row searches for neighbours; 0 searches exactly.
  Index n_probes = 0;
  /// Position on the geodesic, from 0 (only whitens the within-class scatter) to 1 (only stretches
  /// the between-class scatter).
  double t = 0.3;
  /// Share of the between-class scatter against the within-class terms; from 0 to 1.
  double gamma = 0.5;
  /// Weight of the agreement between views; at least 0.
  double alpha = 0.1;
  /// Pull towards the Euclidean metric, relative to the mean between-class variance; above 0.
  double prior = 0.1;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
