#pragma once

#include "viewfold/fit.hpp"

// Methods that keep a few columns of each view. docs/sparse.md has the formulas.
//
// Two options are small tables, written with a comma between views and a colon within one:
//   n_features   "20", per view "20,10", or per view and component "8:25,14:5"
//   design       "0.1" for every pair of views, or a row per view: "0:1:1,1:0:0,1:0:0"
namespace viewfold {

/// Sparse CCA by the penalised matrix decomposition.
struct SparseCcaOptions {
  static constexpr std::string_view kMethod = "scca";
  /// Width of each view's embedding. Empty is 2, or what the data allows.
  std::optional<Index> n_components;
  /// Columns that each view keeps in each component. A narrower view keeps all.
  std::string n_features = "20";
  /// How much each pair of views counts.
  std::string design = "1";
  /// Sweeps over the views, for each component.
  Index max_iter = 1000;
  /// A component has converged once a sweep moves no view's scores by this share of their length.
  double tol = 1e-7;

  void declare(OptionTable& table);
  static Method method();
};

/// Sparse generalised CCA with the labels as one more block.
struct SparseDaOptions {
  static constexpr std::string_view kMethod = "sda";
  /// Width of each view's embedding. Empty is classes - 1 within 2 to 40, or what the data allows.
  std::optional<Index> n_components;
  /// Columns that each view keeps in each component. A narrower view keeps all.
  std::string n_features = "20";
  /// How much each pair of views counts, where a view and the labels count 1. A table may have a
  /// last row and column for the labels.
  std::string design = "0.1";
  /// Sweeps over the views, for each component.
  Index max_iter = 1000;
  /// A component has converged once a sweep moves no view's scores by this share of their length.
  double tol = 1e-7;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
