#pragma once

#include "viewfold/matrix.hpp"

// Reducing a large symmetric matrix reads all of it for each row, and one core cannot draw enough
// from memory. OpenBLAS's own threads would make the rounding depend on their number.
namespace viewfold {

/// The leading square of `symmetric`, of which the lower triangle is read, times x.
Vector symmetric_times(const Matrix& symmetric, const Vector& x);

struct Tridiagonal {
  Vector diagonal;
  Vector beside;  ///< the last is 0
  Vector reflector_scales;
};

/// What dsytrd does, with the reflectors left in `symmetric` as dormtr expects them.
Tridiagonal reduce_to_tridiagonal(Matrix& symmetric);

}  // namespace viewfold
