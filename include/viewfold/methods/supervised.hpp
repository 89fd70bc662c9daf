#pragma once

#include "viewfold/fit.hpp"

// `viewfold methods NAME` and docs/options.md say what each option does.
namespace viewfold {

/// Discriminative CCA (not deep CCA).
struct DccaOptions {
  static constexpr std::string_view kMethod = "dcca";
  std::optional<Index> n_components;
  PerView shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

/// Local discriminative CCA.
struct LdccaOptions {
  static constexpr std::string_view kMethod = "ldcca";
  std::optional<Index> n_components;
  PerView shrinkage;
  Index n_neighbors = 5;
  Index n_probes = 0;
  double eta = 0.1;

  void declare(OptionTable& table);
  static Method method();
};

/// CCA of same-class patches under several metrics.
struct MpeccaOptions {
  static constexpr std::string_view kMethod = "mpecca";
  std::optional<Index> n_components;
  PerView shrinkage;
  Index n_neighbors = 5;

  void declare(OptionTable& table);
  static Method method();
};

/// Combined-feature-discriminability enhanced CCA.
struct CeccaOptions {
  static constexpr std::string_view kMethod = "cecca";
  std::optional<Index> n_components;
  PerView shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

/// Discriminant correlation analysis, for two views.
struct DcaOptions {
  static constexpr std::string_view kMethod = "dca";
  std::optional<Index> n_components;

  void declare(OptionTable& table);
  static Method method();
};

/// Discriminative CCA as a geometric-mean metric.
struct CdcaOptions {
  static constexpr std::string_view kMethod = "cdca";
  std::optional<Index> n_components;
  double t = 0.5;
  double alpha = 0.1;
  double prior = 0.1;

  void declare(OptionTable& table);
  static Method method();
};

/// Generalised multi-view LDA.
struct GmldaOptions {
  static constexpr std::string_view kMethod = "gmlda";
  std::optional<Index> n_components;
  PerView shrinkage;
  double alpha = 10;

  void declare(OptionTable& table);
  static Method method();
};

/// Multi-view discriminant analysis.
struct MvdaOptions {
  static constexpr std::string_view kMethod = "mvda";
  std::optional<Index> n_components;
  PerView shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
