#pragma once

#include "linalg/krylov.hpp"

namespace viewfold {

struct ChebyshevOptions {
  /// No eigenvalue is larger. Empty estimates it.
  std::optional<double> ceiling;
  double tolerance = 1e-7;     ///< on each residual, relative to the ceiling
  Index most_products = 4000;  ///< of the operator with a block
};

/// The `count` smallest eigenpairs, rising, by Chebyshev-filtered subspace iteration. It needs
/// hardly any dense products, and so suits a sparse operator with small gaps, such as a Laplacian.
///
/// `block` has a row per dimension and krylov_width(count) columns. It is left as the start for a
/// similar operator. Small problems are solved directly.
KrylovResult lowest_eigenpairs(const SymmetricOperator& apply, Matrix& block, Index count,
                               const ChebyshevOptions& options = {});

}  // namespace viewfold
