#pragma once

#include "viewfold/fit.hpp"

namespace viewfold {

struct PermutationTestOptions {
  Index permutations = 1000;
  /// First reduces each view to this many principal components, which wide views need.
  std::optional<Index> pca;
  Scale scale = Scale::automatic;  ///< matters only with `pca`
  Index seed = 0;
};

struct PermutationTest {
  Vector correlations;  ///< of CCA without shrinkage
  /// Per component, for "this correlation and all later ones are zero". They never fall, and they
  /// control the family-wise error rate. The least possible is 1 / (permutations + 1).
  Vector p_values;
};

/// The stepwise permutation test of Winkler, Renaud, Smith and Nichols (2020) on Wilks' lambda, for
/// two views of exchangeable rows. Each component is tested with the earlier ones removed, which
/// keeps the test valid beyond the first.
PermutationTest cca_permutation_test(const Views& views, const PermutationTestOptions& options = {},
                                     const Control& control = {});

}  // namespace viewfold
