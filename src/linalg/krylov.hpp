#pragma once

#include <functional>

#include "linalg/factor.hpp"

namespace viewfold {

/// Multiplies a symmetric matrix, which is never formed, into a block of columns.
using SymmetricOperator = std::function<Matrix(ConstBlock)>;

struct KrylovOptions {
  double tolerance = 1e-9;  ///< on each residual, relative to the largest eigenvalue in size
  Index most_products = 400;
  /// If the matrix is a tame one minus this uneven diagonal, new directions are divided by it
  /// (Davidson's method). It changes only the pace.
  Vector stiffness;
};

inline constexpr const char* kNotSettled =
    "the eigenvectors had not settled at the iteration limit";

struct KrylovResult {
  Eigenpairs pairs;
  bool converged = false;
};

/// The `count` largest eigenpairs by restarted block Lanczos. `start` has a row per dimension and
/// at least `count` independent columns.
KrylovResult krylov_eigenpairs(const SymmetricOperator& apply, Matrix start, Index count,
                               const KrylovOptions& options = {});

/// How many start columns suit `count` eigenpairs: the spare ones widen the gap that sets the pace.
/// A multiple of four fills whole vector registers.
constexpr Index krylov_width(Index count) { return (count + (count / 4) + 7) / 4 * 4; }

}  // namespace viewfold
