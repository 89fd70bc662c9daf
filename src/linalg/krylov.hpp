#pragma once

#include <functional>

#include "linalg/factor.hpp"

namespace viewfold {

/// Multiplies a symmetric matrix, which is never formed, into a block of columns.
using SymmetricOperator = std::function<Matrix(ConstBlock)>;

struct KrylovOptions {
  double tolerance = 1e-9;    ///< on each residual, relative to the largest eigenvalue in size
  Index most_products = 400;  ///< of the operator with a block
  /// Diagonal (Davidson) preconditioner: the diagonal of -A, up to terms of order one. Empty for
  /// none. It changes only the rate of convergence.
  Vector preconditioner;
};

struct KrylovResult {
  Eigenpairs pairs;
  bool converged = false;
};

/// The `count` largest eigenpairs by block Lanczos with thick restarts. `start` has a row per
/// dimension and at least `count` independent columns.
KrylovResult krylov_eigenpairs(const SymmetricOperator& apply, Matrix start, Index count,
                               const KrylovOptions& options = {});

/// How many start columns suit `count` eigenpairs: spare ones widen the spectral gap that sets the
/// rate of convergence. A multiple of four fills whole vector registers.
constexpr Index krylov_width(Index count) { return (count + (count / 4) + 7) / 4 * 4; }

}  // namespace viewfold
