#pragma once

#include "viewfold/fit.hpp"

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
  /// Width of each view's embedding. Empty is 40, or what the data allows.
  std::optional<Index> n_components;

  void declare(OptionTable& table);
  static Method method();
};

/// Shrunk linear discriminant analysis of the concatenated views.
struct LdaOptions {
  static constexpr std::string_view kMethod = "lda";
  /// Width of each view's embedding. Empty is classes - 1, or what the data allows.
  std::optional<Index> n_components;
  /// How far the within-class scatter is regularised, from 0 (the textbook method) to 1. Empty
  /// estimates it from the data.
  std::optional<double> shrinkage;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
