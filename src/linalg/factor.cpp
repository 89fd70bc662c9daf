#include "linalg/factor.hpp"

#include <cblas.h>

#include <complex>
#define LAPACK_COMPLEX_CPP
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>

#include <cmath>
#include <new>

#include "core/fail.hpp"
#include "linalg/parallel.hpp"

// LAPACK is column-major, so it sees each of our matrices transposed: our lower triangle is its
// upper one, and its columns of eigenvectors are our rows.
namespace viewfold {
namespace {

// The divide-and-conquer drivers count up to 4 n^2 + 7 n numbers of workspace in a 32-bit integer.
constexpr Index kLargestSide = 23000;

/// Also the last chance to stop: LAPACK cannot be interrupted.
lapack_int checked_side(Index side) {
  if (side > kLargestSide) {
    fail(
        "this method has to factorise a matrix of side {}, and the limit is {}; reduce the views "
        "with the pca option, or use mfedch",
        side, kLargestSide);
  }
  checkpoint();
  return static_cast<lapack_int>(side);
}

void check(lapack_int status, std::string_view routine) {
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

void zero_upper(Matrix& square) {
  for (Index row = 0; row < square.rows(); ++row) {
    square.row(row).tail(std::max<Index>(square.cols() - row - 1, 0)).setZero();
  }
}

/// Eigenpairs as LAPACK gives them: rising, with a vector in each row.
struct Rising {
  Vector values;
  Matrix rows;
};

/// Only the last `count` eigenpairs of a tridiagonal matrix, or nothing if MRRR gives up, as it can
/// inside a tight cluster of values.
std::optional<Rising> some_of_tridiagonal(Vector diagonal, Vector beside, lapack_int count) {
  const auto n = static_cast<lapack_int>(diagonal.size());
  Rising found{Vector(n), Matrix(count, n)};
  std::vector<lapack_int> support(2 * static_cast<std::size_t>(count));
  lapack_int number = 0;
  lapack_logical relative_accuracy = 0;
  const lapack_int status =
      LAPACKE_dstemr(LAPACK_COL_MAJOR, 'V', 'I', n, diagonal.data(), beside.data(), 0, 0,
                     n - count + 1, n, &number, found.values.data(), found.rows.data(), n, count,
                     support.data(), &relative_accuracy);
  found.values.conservativeResize(count);
  return status == 0 && number == count ? std::optional(std::move(found)) : std::nullopt;
}

Rising last_of_tridiagonal(Vector diagonal, Vector beside, lapack_int count) {
  const auto n = static_cast<lapack_int>(diagonal.size());
  // Past about an eighth of the spectrum, finding all of it by divide and conquer is quicker.
  if (8 * count <= n) {
    if (std::optional<Rising> found = some_of_tridiagonal(diagonal, beside, count)) {
      return std::move(*found);
    }
  }
  Matrix rows(n, n);
  check(LAPACKE_dstedc(LAPACK_COL_MAJOR, 'I', n, diagonal.data(), beside.data(), rows.data(), n),
        "dstedc");
  return {diagonal.tail(count), rows.bottomRows(count)};
}

void trsm(CBLAS_SIDE side, const ConstBlock& lower, Op op, Block b) {
  cblas_dtrsm(CblasRowMajor, side, CblasLower, op == Op::plain ? CblasNoTrans : CblasTrans,
              CblasNonUnit, static_cast<blasint>(b.rows()), static_cast<blasint>(b.cols()), 1.0,
              lower.data(), static_cast<blasint>(lower.outerStride()), b.data(),
              static_cast<blasint>(std::max(b.outerStride(), b.cols())));
}

constexpr Index kSolvesPerTask = 192;

}  // namespace

Eigenpairs leading_eigenpairs(Matrix symmetric, Index count) {
  const lapack_int n = checked_side(symmetric.rows());
  if (count == 0) {
    return {.values = {}, .vectors = Matrix(n, 0)};
  }
  // The steps of dsyevd, taken apart so that only the wanted vectors are carried back, in parallel.
  zero_upper(symmetric);
  const double size = symmetric.lpNorm<Eigen::Infinity>();
  const double unit = std::isnormal(size) ? std::ldexp(1.0, std::ilogb(size)) : 1;
  symmetric *= 1 / unit;
  Vector diagonal(n);
  Vector beside = Vector::Zero(n);
  Vector reflectors = Vector::Zero(n);
  check(LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'U', n, symmetric.data(), n, diagonal.data(),
                       beside.data(), reflectors.data()),
        "dsytrd");
  Rising found =
      last_of_tridiagonal(std::move(diagonal), std::move(beside), static_cast<lapack_int>(count));
  parallel_ranges(count, std::max<Index>(ceil_div(count, 4), 128), [&](Range part) {
    // dormtr is declared to take const, but writes to it before it puts the numbers back.
    Matrix own = symmetric;  // NOLINT(performance-unnecessary-copy-initialization)
    check(LAPACKE_dormtr(LAPACK_COL_MAJOR, 'L', 'U', 'N', n, static_cast<lapack_int>(part.count),
                         own.data(), n, reflectors.data(), found.rows.row(part.first).data(), n),
          "dormtr");
  });
  return {.values = unit * found.values.reverse(),
          .vectors = found.rows.colwise().reverse().transpose()};
}

Eigenpairs all_eigenpairs(Matrix symmetric) {
  const Index count = symmetric.rows();
  return leading_eigenpairs(std::move(symmetric), count);
}

Svd thin_svd(Matrix matrix) {
  const auto rows = static_cast<lapack_int>(matrix.rows());
  const auto cols = static_cast<lapack_int>(matrix.cols());
  const lapack_int rank = checked_side(std::min(rows, cols));
  Svd svd{.left = Matrix(rows, rank), .values = Vector(rank), .right = Matrix(rank, cols)};
  if (rank > 0) {
    check(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', cols, rows, matrix.data(), cols, svd.values.data(),
                         svd.right.data(), cols, svd.left.data(), rank),
          "dgesdd");
  }
  svd.right.transposeInPlace();
  return svd;
}

Svd leading_svd(ConstBlock matrix, Index count) {
  const bool tall = matrix.rows() >= matrix.cols();
  Eigenpairs pairs = leading_eigenpairs(tall ? gram(matrix) : outer_gram(matrix), count);
  // Squaring doubles the digits lost, so it serves only singular values near the largest.
  constexpr double kLeastSquaredRatio = 1e-7;
  if (count == 0 || !(pairs.values(count - 1) > kLeastSquaredRatio * pairs.values(0))) {
    const Svd all = thin_svd(matrix);
    return {all.left.leftCols(count), all.values.head(count), all.right.leftCols(count)};
  }
  Svd svd{.left = tall ? product(matrix, pairs.vectors) : product_tn(matrix, pairs.vectors),
          .values = pairs.values.cwiseSqrt(),
          .right = std::move(pairs.vectors)};
  svd.left *= svd.values.cwiseInverse().asDiagonal();
  if (!tall) {
    svd.left.swap(svd.right);
  }
  return svd;
}

Matrix polar_factor(Matrix matrix) {
  constexpr double kNull = 1e-9;
  const Svd svd = thin_svd(std::move(matrix));
  const Index rank = (svd.values.array() > kNull * svd.values(0)).count();
  return product_nt(svd.left.leftCols(rank), svd.right.leftCols(rank));
}

void fix_signs(const std::vector<Matrix*>& matrices) {
  constexpr double kClearlyLarger = 1 + 1e-6;  // so that rounding does not settle a tie
  Vector largest = Vector::Zero(matrices.front()->cols());
  for (const Matrix* matrix : matrices) {
    for (Index row = 0; row < matrix->rows(); ++row) {
      for (Index col = 0; col < largest.size(); ++col) {
        if (std::abs((*matrix)(row, col)) > kClearlyLarger * std::abs(largest(col))) {
          largest(col) = (*matrix)(row, col);
        }
      }
    }
  }
  const Vector signs = 1 - (2 * (largest.array() < 0).cast<double>());
  for (Matrix* matrix : matrices) {
    matrix->array().rowwise() *= signs.array().transpose();
  }
}

std::optional<Matrix> cholesky(Matrix symmetric) {
  const lapack_int n = checked_side(symmetric.rows());
  const lapack_int status = LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', n, symmetric.data(), n);
  if (status > 0) {
    return std::nullopt;
  }
  check(status, "dpotrf");
  zero_upper(symmetric);
  return symmetric;
}

RankFactor pivoted_cholesky(Matrix symmetric, double tolerance) {
  const lapack_int n = checked_side(symmetric.rows());
  std::vector<lapack_int> order(n);
  lapack_int rank = 0;
  const lapack_int status =
      LAPACKE_dpstrf(LAPACK_COL_MAJOR, 'U', n, symmetric.data(), n, order.data(), &rank, tolerance);
  check(std::min(status, 0), "dpstrf");  // 1 only says that the rank is below n
  zero_upper(symmetric);
  RankFactor result{.factor = Matrix(n, rank)};
  for (Index row = 0; row < n; ++row) {
    result.factor.row(order[row] - 1) = symmetric.row(row).head(rank);
    if (row < rank) {
      result.pivots.push_back(order[row] - 1);
    }
  }
  return result;
}

void solve_left(ConstBlock lower, Op op, Block b) {
  parallel_ranges(b.cols(), kSolvesPerTask, [&](Range cols) {
    trsm(CblasLeft, lower, op, b.middleCols(cols.first, cols.count));
  });
}

void solve_right(ConstBlock lower, Op op, Block b) {
  parallel_ranges(b.rows(), kSolvesPerTask, [&](Range rows) {
    trsm(CblasRight, lower, op, b.middleRows(rows.first, rows.count));
  });
}

Matrix inverse_positive(Matrix symmetric) {
  const lapack_int n = checked_side(symmetric.rows());
  check(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', n, symmetric.data(), n), "dpotrf");
  check(LAPACKE_dpotri(LAPACK_COL_MAJOR, 'U', n, symmetric.data(), n), "dpotri");
  mirror_lower(symmetric);
  return symmetric;
}

Matrix orthonormal_columns(Matrix tall) {
  const auto rows = static_cast<lapack_int>(tall.rows());
  const lapack_int cols = checked_side(tall.cols());
  Vector reflectors(cols);
  check(LAPACKE_dgelqf(LAPACK_COL_MAJOR, cols, rows, tall.data(), cols, reflectors.data()),
        "dgelqf");
  check(LAPACKE_dorglq(LAPACK_COL_MAJOR, cols, rows, cols, tall.data(), cols, reflectors.data()),
        "dorglq");
  return tall;
}

}  // namespace viewfold
