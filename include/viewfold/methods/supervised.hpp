#pragma once

#include "viewfold/fit.hpp"

namespace viewfold {

/// Discriminative CCA (not deep CCA).
struct DccaOptions {
  static constexpr std::string_view kMethod = "dcca";
  /// Width of each view's embedding. Empty is classes - 1, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

/// Local discriminative CCA.
struct LdccaOptions {
  static constexpr std::string_view kMethod = "ldcca";
  /// Width of each view's embedding. Empty is classes - 1 but at least 10, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// Neighbours of each row in the graphs; at least 1.
  Index n_neighbors = 5;
  /// How many of sqrt(n) k-means cells a row searches for neighbours; 0 searches exactly.
  Index n_probes = 0;
  /// Weight of the other-class neighbours; at least 0.
  double eta = 0.1;

  void declare(OptionTable& table);
  static Method method();
};

/// CCA of same-class patches under several metrics.
struct MpeccaOptions {
  static constexpr std::string_view kMethod = "mpecca";
  /// Width of each view's embedding. Empty is classes - 1 but at least 10, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// Same-class neighbours of each row under each metric; at least 1.
  Index n_neighbors = 5;

  void declare(OptionTable& table);
  static Method method();
};

/// Combined-feature-discriminability enhanced CCA.
struct CeccaOptions {
  static constexpr std::string_view kMethod = "cecca";
  /// Width of each view's embedding. Empty is classes - 1, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

/// Discriminant correlation analysis, for two views.
struct DcaOptions {
  static constexpr std::string_view kMethod = "dca";
  /// Width of each view's embedding. Empty is classes - 1, or what the data allows.
  std::optional<Index> n_components;

  void declare(OptionTable& table);
  static Method method();
};

/// Discriminative CCA as a geometric-mean metric.
struct CdcaOptions {
  static constexpr std::string_view kMethod = "cdca";
  /// Width of each view's embedding. Empty is the summed ranks of the views, or fewer for very
  /// wide ones.
  std::optional<Index> n_components;
  /// Position on the geodesic, from 0 (only whitens the within-class scatter) to 1 (only stretches
  /// the between-class scatter).
  double t = 0.5;
  /// Weight of the agreement between views; at least 0.
  double alpha = 0.1;
  /// Pull towards the Euclidean metric, relative to the mean between-class variance; above 0.
  double prior = 0.1;

  void declare(OptionTable& table);
  static Method method();
};

/// Generalised multi-view LDA.
struct GmldaOptions {
  static constexpr std::string_view kMethod = "gmlda";
  /// Width of each view's embedding. Empty is classes - 1, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// Weight of the covariance between views; above 0.
  double alpha = 10;

  void declare(OptionTable& table);
  static Method method();
};

/// Multi-view discriminant analysis.
struct MvdaOptions {
  static constexpr std::string_view kMethod = "mvda";
  /// Width of each view's embedding. Empty is classes - 1, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
