#pragma once

#include "viewfold/fit.hpp"

// `viewfold methods NAME` and docs/options.md say what each option does.
namespace viewfold {

/// Discriminative correlation learning with manifold preservation.
struct DclmpOptions {
  static constexpr std::string_view kMethod = "dclmp";
  std::optional<Index> n_components;
  Index n_neighbors = 5;
  Index n_probes = 0;
  double within_weight = 1;
  double between_weight = 1;

  void declare(OptionTable& table);
  static Method method();
};

/// DCLMP as a metric on the geodesic between its two scatters.
struct CdclmpOptions {
  static constexpr std::string_view kMethod = "cdclmp";
  std::optional<Index> n_components;
  Index n_neighbors = 5;
  Index n_probes = 0;
  double t = 0.3;
  double gamma = 0.5;
  double alpha = 0.1;
  double prior = 0.1;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
