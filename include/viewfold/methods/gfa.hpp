#pragma once

#include "viewfold/fit.hpp"

namespace viewfold {

enum class Likelihood : std::uint8_t { automatic, gaussian };

/// Group factor analysis: factors that some views share and factors that one has alone, by
/// variational Bayes with a relevance prior per view and factor.
struct GfaOptions {
  static constexpr std::string_view kMethod = "gfa";
  /// The number of factors. Empty starts from many, and drops those that no view needs.
  std::optional<Index> n_components;
  /// `automatic` is Bernoulli's for a view of zeros and ones, and otherwise Gaussian.
  Likelihood likelihood = Likelihood::automatic;
  /// The most sweeps of the updates; at least 1.
  Index max_iter = 500;
  /// Stops when a sweep raises the evidence bound by less than this per observed value.
  double tol = 3e-5;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
