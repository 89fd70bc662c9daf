#pragma once

#include "viewfold/fit.hpp"

// `viewfold methods NAME` and docs/options.md say what each option does.
namespace viewfold {

/// Canonical correlation analysis of two or more views.
struct CcaOptions {
  static constexpr std::string_view kMethod = "cca";
  std::optional<Index> n_components;
  PerView shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

/// Partial least squares: the directions of largest covariance.
struct PlsOptions {
  static constexpr std::string_view kMethod = "pls";
  std::optional<Index> n_components;

  void declare(OptionTable& table);
  static Method method();
};

enum class Kernel : std::uint8_t { gaussian, linear };

/// CCA in the feature space of a kernel.
struct KernelCcaOptions {
  static constexpr std::string_view kMethod = "kcca";
  std::optional<Index> n_components;
  PerView shrinkage;
  Kernel kernel = Kernel::gaussian;
  double bandwidth = 1;
  Index landmarks = 1000;

  void declare(OptionTable& table);
  static Method method();
};

/// Locality-preserving CCA.
struct LpccaOptions {
  static constexpr std::string_view kMethod = "lpcca";
  std::optional<Index> n_components;
  PerView shrinkage;
  Index n_neighbors = 5;
  Index n_probes = 0;

  void declare(OptionTable& table);
  static Method method();
};

/// CCA that also correlates each row with its neighbours in the other views.
struct AlpccaOptions {
  static constexpr std::string_view kMethod = "alpcca";
  std::optional<Index> n_components;
  PerView shrinkage;
  Index n_neighbors = 5;
  Index n_probes = 0;

  void declare(OptionTable& table);
  static Method method();
};

/// Graph-regularised multi-view CCA, primal and dual.
struct GdmccaOptions {
  static constexpr std::string_view kMethod = "gdmcca";
  std::optional<Index> n_components;
  PerView shrinkage;
  Index n_neighbors = 5;
  Index n_probes = 0;
  double gamma = 0.1;

  void declare(OptionTable& table);
  static Method method();
};

/// Locality cross-view regression.
struct SlcrOptions {
  static constexpr std::string_view kMethod = "slcr";
  std::optional<Index> n_components;
  PerView shrinkage;
  Index n_neighbors = 5;
  Index n_probes = 0;

  void declare(OptionTable& table);
  static Method method();
};

/// Kernelised multi-view subspace analysis on kernel PCA.
struct KmsaOptions {
  static constexpr std::string_view kMethod = "kmsa";
  std::optional<Index> n_components;
  PerView shrinkage;
  double bandwidth = 1;
  Index landmarks = 1000;
  double coupling = 0.05;
  double exponent = 3;
  double kappa = 0.1;
  Index max_iter = 20;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
