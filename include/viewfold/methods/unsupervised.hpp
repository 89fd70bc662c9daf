#pragma once

#include "viewfold/fit.hpp"

namespace viewfold {

/// Canonical correlation analysis of two or more views.
struct CcaOptions {
  static constexpr std::string_view kMethod = "cca";
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

/// Partial least squares: the directions of largest covariance.
struct PlsOptions {
  static constexpr std::string_view kMethod = "pls";
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;

  void declare(OptionTable& table);
  static Method method();
};

enum class Kernel : std::uint8_t { gaussian, linear };

/// CCA in the feature space of a kernel.
struct KernelCcaOptions {
  static constexpr std::string_view kMethod = "kcca";
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// The kernel of every view.
  Kernel kernel = Kernel::gaussian;
  /// The t of exp(-squared distance / t), in units of the view's mean squared distance; above 0.
  double bandwidth = 1;
  /// The kernel is exact up to this many rows, and a Nystrom approximation beyond; at least 2.
  Index landmarks = 1000;

  void declare(OptionTable& table);
  static Method method();
};

/// Locality-preserving CCA.
struct LpccaOptions {
  static constexpr std::string_view kMethod = "lpcca";
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// Neighbours of each row in the graphs; at least 1.
  Index n_neighbors = 5;
  /// How many of sqrt(n) k-means cells a row searches for neighbours; 0 searches exactly.
  Index n_probes = 0;

  void declare(OptionTable& table);
  static Method method();
};

/// CCA that also correlates each row with its neighbours in the other views.
struct AlpccaOptions {
  static constexpr std::string_view kMethod = "alpcca";
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// Neighbours of each row in the graphs; at least 0.
  Index n_neighbors = 5;
  /// How many of sqrt(n) k-means cells a row searches for neighbours; 0 searches exactly.
  Index n_probes = 0;

  void declare(OptionTable& table);
  static Method method();
};

/// Graph-regularised multi-view CCA, primal and dual.
struct GdmccaOptions {
  static constexpr std::string_view kMethod = "gdmcca";
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// Neighbours of each row in the graphs; at least 1.
  Index n_neighbors = 5;
  /// How many of sqrt(n) k-means cells a row searches for neighbours; 0 searches exactly.
  Index n_probes = 0;
  /// Weight of the graph penalty on the common sources; at least 0.
  double gamma = 0.1;

  void declare(OptionTable& table);
  static Method method();
};

/// Locality cross-view regression.
struct SlcrOptions {
  static constexpr std::string_view kMethod = "slcr";
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// Neighbours of each row in the graphs; at least 1.
  Index n_neighbors = 5;
  /// How many of sqrt(n) k-means cells a row searches for neighbours; 0 searches exactly.
  Index n_probes = 0;

  void declare(OptionTable& table);
  static Method method();
};

/// Kernelised multi-view subspace analysis on kernel PCA.
struct KmsaOptions {
  static constexpr std::string_view kMethod = "kmsa";
  /// Width of each view's embedding. Empty is 30, or what the data allows.
  std::optional<Index> n_components;
  /// How far each view's constraint is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  PerView shrinkage;
  /// The t of exp(-squared distance / t), in units of the view's mean squared distance; above 0.
  double bandwidth = 1;
  /// The kernel is exact up to this many rows, and a Nystrom approximation beyond; at least 2.
  Index landmarks = 1000;
  /// Weight of the agreement between the views' subspaces; at least 0.
  double coupling = 0.05;
  /// Exponent r of the view weights, from 1.1 to 100; larger makes them more equal.
  double exponent = 3;
  /// Regulariser of the view weights; at least 0.
  double kappa = 0.1;
  /// The most sweeps over the views; at least 0.
  Index max_iter = 20;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
