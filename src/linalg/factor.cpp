#include "linalg/factor.hpp"

#include <cmath>

#include "linalg/lapack.hpp"
#include "linalg/large.hpp"

namespace viewfold {
namespace {

void trsm(CBLAS_SIDE side, const ConstBlock& lower, Op op, Block b) {
  cblas_dtrsm(CblasRowMajor, side, CblasLower, op == Op::plain ? CblasNoTrans : CblasTrans,
              CblasNonUnit, static_cast<blasint>(b.rows()), static_cast<blasint>(b.cols()), 1.0,
              lower.data(), static_cast<blasint>(lower.outerStride()), b.data(),
              static_cast<blasint>(std::max(b.outerStride(), b.cols())));
}

constexpr Index kSolvesPerTask = 192;

/// Recursive Cholesky, so that the large steps are products that our threads share.
bool cholesky_in_place(Block square) {
  constexpr Index kLargestLeaf = 192;
  const Index n = square.rows();
  if (n <= kLargestLeaf) {
    const lapack_int status =
        LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', static_cast<lapack_int>(n), square.data(),
                       static_cast<lapack_int>(square.outerStride()));
    check(std::min(status, 0), "dpotrf");
    return status == 0;
  }
  auto first = square.topLeftCorner(n / 2, n / 2);
  auto below = square.bottomLeftCorner(n - (n / 2), n / 2);
  auto second = square.bottomRightCorner(below.rows(), below.rows());
  if (!cholesky_in_place(first)) {
    return false;
  }
  solve_right(first, Op::transpose, below);
  lower_product<double>(below, below, Op::plain, second, -1, 1);
  return cholesky_in_place(second);
}

}  // namespace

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

Matrix regression(Matrix gram, const Matrix& cross) {
  constexpr double kNull = 1e-7;  // about the rounding of float32 scores
  const Eigenpairs pairs = all_eigenpairs(std::move(gram));
  const auto values = pairs.values.array();
  const Vector inverse = (values > kNull * values(0)).select(values.inverse(), 0);
  return product(pairs.vectors, Matrix(inverse.asDiagonal() * product_tn(pairs.vectors, cross)));
}

Matrix polar_factor(Matrix matrix) {
  constexpr double kNull = 1e-9;
  const Svd svd = thin_svd(std::move(matrix));
  const Index rank = (svd.values.array() > kNull * svd.values(0)).count();
  return product_nt(svd.left.leftCols(rank), svd.right.leftCols(rank));
}

Vector fix_signs(const std::vector<Matrix*>& matrices) {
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
  Vector signs = 1 - (2 * (largest.array() < 0).cast<double>());
  for (Matrix* matrix : matrices) {
    matrix->array().rowwise() *= signs.array().transpose();
  }
  return signs;
}

std::optional<Matrix> cholesky(Matrix symmetric) {
  checked_side(symmetric.rows());
  if (!cholesky_in_place(symmetric)) {
    return std::nullopt;
  }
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
  RankFactor result{.factor = large_matrix(n, rank)};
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

Matrix congruent_by_lower(ConstBlock symmetric, ConstBlock lower) {
  const Index n = lower.rows();
  Matrix out = large_matrix(n, n);
  parallel_ranges(n, 96, [&](Range cols) {
    // Both the factor and the wanted part of these columns start at their diagonal.
    const Index rest = n - cols.first;
    auto panel = out.block(cols.first, cols.first, rest, cols.count);
    multiply<double>(symmetric.bottomRightCorner(rest, rest), Op::plain,
                     lower.block(cols.first, cols.first, rest, cols.count), Op::plain, panel);
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit,
                static_cast<blasint>(rest), static_cast<blasint>(cols.count), 1,
                lower.bottomRightCorner(rest, rest).data(),
                static_cast<blasint>(lower.outerStride()), panel.data(), static_cast<blasint>(n));
  });
  return out;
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
