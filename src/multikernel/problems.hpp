#pragma once

#include <vector>

#include "multikernel/features.hpp"
#include "multikernel/outputs.hpp"
#include "multikernel/ridge.hpp"

// The ridge problem of some kernels, on a sample of the rows or on all of them.
namespace viewfold {

struct KernelSum {
  std::vector<FeatureMap> maps;
  Vector shares;    ///< of the views in the sum
  Vector factors;   ///< on each view's kernel: its share over its mean diagonal
  Matrix presence;  ///< as `presence_of` the views

  /// What the features of view m are multiplied by in these rows: 0 where it is absent, and once
  /// there are shares, so much that every row's kernel with itself is alike.
  [[nodiscard]] Vector row_factors(Index m, RowSet rows) const;
};

/// Each centred kernel's share, by its alignment with that of the targets of `rows`, which are the
/// kernels' first.
Vector shares_of(const std::vector<Matrix>& kernels, const Matrix& targets,
                 const std::vector<Index>& rows, const Labels& groups);

/// On `rows`, of which the first `left_out` are left out in turn. If `sum` has no factors yet, it
/// gets them from these rows.
RidgeProblem dual_problem(KernelSum& sum, const RidgeOutputs& outputs,
                          const std::vector<Index>& rows, Index left_out, const Labels& groups);

/// On all rows, in one pass. `feature_means` gets those of the scaled features.
RidgeProblem primal_problem(const KernelSum& sum, const RidgeOutputs& outputs,
                            const std::vector<Index>& left_out, const Labels& groups,
                            Vector& feature_means);

}  // namespace viewfold
