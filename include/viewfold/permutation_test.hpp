#pragma once

#include "viewfold/fit.hpp"

namespace viewfold {

struct PermutationTestOptions {
  /// At least 1.
  Index permutations = 1000;
  /// First reduces each view to this many principal components.
  std::optional<Index> pca;
  /// Matters only with `pca` or shrinkage.
  Scale scale = Scale::automatic;
  /// Of the permutations.
  Index seed = 0;
  /// As CCA's. Empty is none for two views whose ranks fit in the rows, and else CCA's own choice.
  std::optional<double> shrinkage;
  /// As the common option.
  std::string preprocess = "none";
  /// Swaps whole groups of one size, in place of the rows within each group.
  bool whole_groups = false;
};

struct PermutationTest {
  Vector correlations;  ///< of CCA, on the rows that were tested
  /// Per component, for "this correlation and all later ones are zero". They never fall, and they
  /// control the family-wise error rate. The least possible is 1 / (permutations + 1).
  Vector p_values;
  Index n_samples = 0;            ///< the rows that have every view, which alone are tested
  std::vector<double> shrinkage;  ///< per view; empty if there was none
};

/// The stepwise permutation test of Winkler, Renaud, Smith and Nichols (2020). Each component is
/// tested with the earlier ones removed, which keeps the test valid beyond the first. The data's
/// covariates are regressed out, and its groups are the exchangeability blocks.
PermutationTest permutation_test(const Dataset& data, const PermutationTestOptions& options = {},
                                 const Control& control = {});

inline PermutationTest cca_permutation_test(const Views& views,
                                            const PermutationTestOptions& options = {},
                                            const Control& control = {}) {
  return permutation_test({.views = views}, options, control);
}

}  // namespace viewfold
