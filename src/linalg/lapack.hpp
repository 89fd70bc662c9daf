#pragma once

#include <cblas.h>

#include <complex>
#define LAPACK_COMPLEX_CPP
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>

#include <new>

#include "base/fail.hpp"
#include "base/parallel.hpp"

// LAPACK is column-major, so it sees each of our matrices transposed: our lower triangle is its
// upper one, and its columns of eigenvectors are our rows.
namespace viewfold {

// The divide-and-conquer drivers count up to 4 n^2 + 7 n numbers of workspace in a 32-bit integer.
inline constexpr Index kLargestSide = 23000;

/// Also the last chance to stop: LAPACK cannot be interrupted.
inline lapack_int checked_side(Index side) {
  if (side > kLargestSide) {
    fail(
        "this method has to factorise a matrix of side {}, and the limit is {}; reduce the views "
        "with the pca option, or use mfedch",
        side, kLargestSide);
  }
  checkpoint();
  return static_cast<lapack_int>(side);
}

inline void check(lapack_int status, std::string_view routine) {
  if (status == LAPACK_WORK_MEMORY_ERROR) {
    throw std::bad_alloc();
  }
  if (status != 0) {
    fail(
        "the factorisation failed (LAPACK {} returned {}); the data or an option is too extreme "
        "in scale",
        routine, status);
  }
}

inline void zero_upper(Matrix& square) {
  for (Index row = 0; row < square.rows(); ++row) {
    square.row(row).tail(std::max<Index>(square.cols() - row - 1, 0)).setZero();
  }
}

}  // namespace viewfold
