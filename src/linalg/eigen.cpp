#include <Spectra/SymEigsSolver.h>

#include <cmath>

#include "linalg/factor.hpp"
#include "linalg/lapack.hpp"
#include "linalg/large.hpp"

namespace viewfold {
namespace {

/// Eigenpairs as LAPACK gives them: ascending, with a vector in each row.
struct AscendingPairs {
  Vector values;
  Matrix rows;
};

/// Only the last `count` eigenpairs of a tridiagonal matrix, or nothing if MRRR gives up, as it can
/// inside a tight cluster of values.
std::optional<AscendingPairs> largest_by_mrrr(Vector diagonal, Vector subdiagonal,
                                              lapack_int count) {
  const auto n = static_cast<lapack_int>(diagonal.size());
  AscendingPairs found{Vector(n), Matrix(count, n)};
  std::vector<lapack_int> support(2 * static_cast<std::size_t>(count));
  lapack_int number = 0;
  lapack_logical relative_accuracy = 0;
  const lapack_int status =
      LAPACKE_dstemr(LAPACK_COL_MAJOR, 'V', 'I', n, diagonal.data(), subdiagonal.data(), 0, 0,
                     n - count + 1, n, &number, found.values.data(), found.rows.data(), n, count,
                     support.data(), &relative_accuracy);
  found.values.conservativeResize(count);
  return status == 0 && number == count ? std::optional(std::move(found)) : std::nullopt;
}

AscendingPairs largest_of_tridiagonal(Vector diagonal, Vector subdiagonal, lapack_int count) {
  const auto n = static_cast<lapack_int>(diagonal.size());
  // Past about an eighth of the spectrum, finding all of it by divide and conquer is quicker.
  if (8 * count <= n) {
    if (std::optional<AscendingPairs> found = largest_by_mrrr(diagonal, subdiagonal, count)) {
      return std::move(*found);
    }
  }
  Matrix rows = large_matrix(n, n);
  check(
      LAPACKE_dstedc(LAPACK_COL_MAJOR, 'I', n, diagonal.data(), subdiagonal.data(), rows.data(), n),
      "dstedc");
  return {diagonal.tail(count), count == n ? std::move(rows) : rows.bottomRows(count)};
}

/// The steps of dsyevd, taken apart so that only the wanted vectors are carried back, in parallel.
AscendingPairs by_tridiagonal_reduction(Matrix symmetric, lapack_int count) {
  const auto n = static_cast<lapack_int>(symmetric.rows());
  Vector diagonal(n);
  Vector subdiagonal = Vector::Zero(n);
  Vector reflector_scales = Vector::Zero(n);
  check(LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'U', n, symmetric.data(), n, diagonal.data(),
                       subdiagonal.data(), reflector_scales.data()),
        "dsytrd");
  AscendingPairs found = largest_of_tridiagonal(diagonal, subdiagonal, count);
  parallel_ranges(count, std::max<Index>(ceil_div(count, 4), 128), [&](Range part) {
    // dormtr is declared to take const, but writes to it before it puts the numbers back.
    Matrix own = evaluated(symmetric);
    // Its own estimate of the workspace forgets a 65 x 64 block, and so forgoes matrix products.
    Vector work(64 * (part.count + 65));
    check(LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'L', 'U', 'N', n,
                              static_cast<lapack_int>(part.count), own.data(), n,
                              reflector_scales.data(), found.rows.row(part.first).data(), n,
                              work.data(), static_cast<lapack_int>(work.size())),
          "dormtr");
  });
  return found;
}

/// A symmetric matrix as Spectra asks for it.
struct LanczosOperator {
  using Scalar = double;
  const Matrix* symmetric;

  [[nodiscard]] Index rows() const { return symmetric->rows(); }
  [[nodiscard]] Index cols() const { return symmetric->cols(); }
  void perform_op(const double* x, double* y) const {
    Eigen::Map<Vector>(y, rows()) =
        symmetric_times(*symmetric, Eigen::Map<const Vector>(x, rows()));
  }
};

/// Lanczos can overlook a repeated eigenvalue. It has not if all the others lie below the least one
/// found: then least I - A is positive definite once the found pairs are deflated.
bool are_the_largest(const Matrix& symmetric, const AscendingPairs& found, double norm) {
  constexpr double kTie = 1e-10;
  const double least = found.values(0) + (kTie * norm);
  Matrix margin = evaluated(-symmetric);
  margin.diagonal().array() += least;
  const Vector lifts = (found.values.array() - least + norm).sqrt();
  lower_gram<double>(Matrix(lifts.asDiagonal() * found.rows), Op::transpose, margin, 1);
  return cholesky(std::move(margin)).has_value();
}

/// Implicitly restarted Lanczos, or nothing if its answer cannot be certified. It gives up after
/// about half the work of a reduction. The upper triangle must be zero.
std::optional<AscendingPairs> by_lanczos(const Matrix& symmetric, lapack_int count) {
  LanczosOperator apply{&symmetric};
  const Index basis_size = (2 * count) + 20;
  const Index most_restarts = 1 + (symmetric.rows() / 3 / (basis_size - count));
  Spectra::SymEigsSolver<LanczosOperator> lanczos(apply, count, basis_size);
  lanczos.init();
  if (lanczos.compute(Spectra::SortRule::LargestAlge, most_restarts, 1e-13,
                      Spectra::SortRule::SmallestAlge) < count) {
    return std::nullopt;
  }
  AscendingPairs found{lanczos.eigenvalues(), lanczos.eigenvectors().transpose()};
  const double norm = std::max(found.values.cwiseAbs().maxCoeff(), 1.0);
  // Spectra only estimates the residuals, which a breakdown can falsify. A = L + L^T - diag(L).
  const Matrix residuals = product(found.rows, symmetric) + product_nt(found.rows, symmetric) -
                           (found.rows * symmetric.diagonal().asDiagonal()) -
                           (found.values.asDiagonal() * found.rows);
  // The reduction keeps more digits of values that are small beside the largest.
  const bool accurate = found.values.cwiseAbs().minCoeff() > 1e-4 * norm &&
                        residuals.rowwise().norm().maxCoeff() < 1e-12 * norm &&
                        outer_gram(found.rows).isIdentity(1e-11);
  return accurate && are_the_largest(symmetric, found, norm) ? std::optional(std::move(found))
                                                             : std::nullopt;
}

}  // namespace

Eigenpairs leading_eigenpairs(Matrix symmetric, Index count) {
  const lapack_int n = checked_side(symmetric.rows());
  if (count == 0) {
    return {.values = {}, .vectors = Matrix(n, 0)};
  }
  zero_upper(symmetric);
  // Scaling by a power of two is exact, and keeps squares in range.
  const double size = symmetric.lpNorm<Eigen::Infinity>();
  const double unit = std::isnormal(size) ? std::ldexp(1.0, std::ilogb(size)) : 1;
  symmetric *= 1 / unit;
  const auto wanted = static_cast<lapack_int>(count);
  const bool few = (24 * count) + 96 <= n && size > 0 && symmetric.allFinite();
  std::optional<AscendingPairs> iterated = few ? by_lanczos(symmetric, wanted) : std::nullopt;
  const AscendingPairs found =
      iterated ? std::move(*iterated) : by_tridiagonal_reduction(std::move(symmetric), wanted);
  return {.values = unit * found.values.reverse(),
          .vectors = evaluated(found.rows.colwise().reverse().transpose())};
}

Eigenpairs all_eigenpairs(Matrix symmetric) {
  const Index count = symmetric.rows();
  return leading_eigenpairs(std::move(symmetric), count);
}

}  // namespace viewfold
