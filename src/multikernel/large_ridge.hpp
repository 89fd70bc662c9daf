#pragma once

#include <vector>

#include "multikernel/problems.hpp"

// The primal ridge problem by conjugate gradients, where a large sparse view leaves too many rows
// for a kernel and too many columns for a Gram matrix.
namespace viewfold {

/// Whether some view is large and keeps its own columns.
bool needs_large_ridge(const KernelSum& sum);

/// Coefficients for all the rows. Its held-out scores come from a solution without all of
/// `left_out` at once. `feature_means` gets those of the scaled features.
RidgeFit solve_large_ridge(const KernelSum& sum, const RidgeOutputs& outputs, double ridge,
                           const std::vector<Index>& left_out, bool single, Vector& feature_means);

}  // namespace viewfold
