#pragma once

#include "linalg/krylov.hpp"

namespace viewfold {

/// A x = right, for a positive definite A that is never formed.
struct LinearSystem {
  SymmetricOperator apply;
  SymmetricOperator precondition;  ///< close to the inverse of A
  Matrix right;
};

/// Conjugate gradients on each column, from `start`, or from zero if that is empty. It stops when
/// the residual is `tolerance` times the right side in the preconditioner's norm, or after 200
/// steps. For a ridge regression, stopping early only shrinks a little more.
Matrix conjugate_gradients(const LinearSystem& system, double tolerance, Matrix start = {});

}  // namespace viewfold
