#pragma once

#include <optional>
#include <vector>

#include "linalg/products.hpp"

// Factorisations on LAPACK, all in float64. Symmetric inputs are read from the lower triangle.
namespace viewfold {

/// Values descend, and column j of `vectors` belongs to value j.
struct Eigenpairs {
  Vector values;
  Matrix vectors;
};

/// The `count` eigenpairs of a symmetric matrix with the largest values.
Eigenpairs leading_eigenpairs(Matrix symmetric, Index count);

Eigenpairs all_eigenpairs(Matrix symmetric);

/// matrix = left diag(values) right^T, thin, with descending values.
struct Svd {
  Matrix left;
  Vector values;
  Matrix right;
};

Svd thin_svd(Matrix matrix);

/// The `count` leading singular triplets, at the cost of one partial eigenproblem where that is
/// accurate enough.
Svd leading_svd(ConstBlock matrix, Index count);

/// U V^T over the singular directions that are not null: the nearest matrix with orthonormal
/// columns or rows.
Matrix polar_factor(Matrix matrix);

/// Fixes the sign that a factorisation leaves open: flips each column, in all the matrices at
/// once, so that its largest entry is positive. Returns the signs.
Vector fix_signs(const std::vector<Matrix*>& matrices);

/// Lower-triangular L with L L^T = symmetric, or nothing if it is not positive definite.
std::optional<Matrix> cholesky(Matrix symmetric);

/// A factor of a positive semi-definite matrix: symmetric = factor factor^T, where `factor` has
/// one column per pivot and its rows `pivots`, in that order, are lower triangular.
struct RankFactor {
  Matrix factor;
  std::vector<Index> pivots;
};

/// Stops once no remaining diagonal entry exceeds `tolerance`.
RankFactor pivoted_cholesky(Matrix symmetric, double tolerance);

/// b = op(lower)^-1 b
void solve_left(ConstBlock lower, Op op, Block b);

/// b = (lower lower^T)^-1 b
inline void solve_cholesky(ConstBlock lower, Block b) {
  solve_left(lower, Op::plain, b);
  solve_left(lower, Op::transpose, b);
}

/// b = b op(lower)^-1
void solve_right(ConstBlock lower, Op op, Block b);

/// The lower triangle of lower^T symmetric lower, which reads all of `symmetric`. What lies above
/// it is unspecified.
Matrix congruent_by_lower(ConstBlock symmetric, ConstBlock lower);

/// The inverse of a matrix that is positive definite by construction.
Matrix inverse_positive(Matrix symmetric);

/// The least-squares coefficients from X^T X and X^T Y, over the directions of X that are not null.
Matrix regression(Matrix gram, const Matrix& cross);

/// Q of the thin QR factorisation: its first j columns span the first j of `tall`.
Matrix orthonormal_columns(Matrix tall);

}  // namespace viewfold
