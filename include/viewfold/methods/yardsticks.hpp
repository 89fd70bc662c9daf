#pragma once

#include "viewfold/fit.hpp"

// `viewfold methods NAME` and docs/options.md say what each option does.
namespace viewfold {

/// The scaled views side by side; nothing is learned.
struct RawOptions {
  static constexpr std::string_view kMethod = "raw";

  void declare(OptionTable& table);
  static Method method();
};

/// Principal components of the concatenated views.
struct PcaOptions {
  static constexpr std::string_view kMethod = "pca";
  std::optional<Index> n_components;

  void declare(OptionTable& table);
  static Method method();
};

/// Shrunk linear discriminant analysis of the concatenated views.
struct LdaOptions {
  static constexpr std::string_view kMethod = "lda";
  std::optional<Index> n_components;
  std::optional<double> shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
