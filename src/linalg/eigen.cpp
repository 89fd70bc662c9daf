#include <cmath>

#include "base/random.hpp"
#include "linalg/factor.hpp"
#include "linalg/lapack.hpp"
#include "linalg/large.hpp"
#include "linalg/tridiagonal.hpp"

namespace viewfold {
namespace {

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
  Matrix rows = large_matrix(n, n);
  check(LAPACKE_dstedc(LAPACK_COL_MAJOR, 'I', n, diagonal.data(), beside.data(), rows.data(), n),
        "dstedc");
  return {diagonal.tail(count), count == n ? std::move(rows) : rows.bottomRows(count)};
}

/// The steps of dsyevd, taken apart so that only the wanted vectors are carried back, in parallel.
Rising by_reduction(Matrix symmetric, lapack_int count) {
  const auto n = static_cast<lapack_int>(symmetric.rows());
  const Tridiagonal reduced = reduce_to_tridiagonal(symmetric);
  Rising found = last_of_tridiagonal(reduced.diagonal, reduced.beside, count);
  parallel_ranges(count, std::max<Index>(ceil_div(count, 4), 128), [&](Range part) {
    // dormtr is declared to take const, but writes to it before it puts the numbers back.
    Matrix own = evaluated(symmetric);
    // Its own estimate of the workspace forgets a 65 x 64 block, and so forgoes matrix products.
    Vector work(64 * (part.count + 65));
    check(LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'L', 'U', 'N', n,
                              static_cast<lapack_int>(part.count), own.data(), n,
                              reduced.reflector_scales.data(), found.rows.row(part.first).data(), n,
                              work.data(), static_cast<lapack_int>(work.size())),
          "dormtr");
  });
  return found;
}

/// An orthonormal basis, a row at a time, in which a symmetric matrix is tridiagonal.
class Lanczos {
 public:
  Lanczos(const Matrix& symmetric, Index most_steps)
      : symmetric_(&symmetric),
        basis_(most_steps + 1, symmetric.rows()),
        diagonal_(most_steps),
        beside_(most_steps) {
    start_afresh();
  }

  [[nodiscard]] Index steps() const { return steps_; }

  void step() {
    checkpoint();
    const auto current = basis_.row(steps_);
    auto next = basis_.row(steps_ + 1);
    next = symmetric_times(*symmetric_, current);
    diagonal_(steps_) = next.dot(current);
    next -= diagonal_(steps_) * current;
    if (steps_ > 0) {
      next -= beside_(steps_ - 1) * basis_.row(steps_ - 1);
    }
    ++steps_;
    beside_(steps_ - 1) = orthonormalise_next();
    if (beside_(steps_ - 1) == 0) {
      start_afresh();
    }
  }

  /// The last `count` eigenpairs within the basis, if they are eigenpairs to rounding.
  [[nodiscard]] std::optional<Rising> settled(lapack_int count) const {
    Rising found = last_of_tridiagonal(diagonal_.head(steps_), beside_.head(steps_), count);
    constexpr double kResidual = 1e-14;
    if (beside_(steps_ - 1) * found.rows.rightCols(1).lpNorm<Eigen::Infinity>() >
        kResidual * size()) {
      return std::nullopt;
    }
    found.rows = product(found.rows, basis_.topRows(steps_));
    return found;
  }

  /// About the largest eigenvalue in size.
  [[nodiscard]] double size() const {
    return (diagonal_.head(steps_).cwiseAbs() + beside_.head(steps_)).maxCoeff();
  }

 private:
  /// Returns the length that the next row had outside the basis, or 0 if that was only rounding.
  double orthonormalise_next() {
    const auto n = static_cast<blasint>(basis_.cols());
    const auto held = static_cast<blasint>(steps_);
    auto next = basis_.row(steps_);
    Vector along = Vector::Zero(held);
    // A pass that removes most of the row leaves rounding behind; twice is enough (Kahan).
    for (int pass = 0; pass < 2; ++pass) {
      const double before = next.norm();
      cblas_dgemv(CblasRowMajor, CblasNoTrans, held, n, 1, basis_.data(), n, next.data(), 1, 0,
                  along.data(), 1);
      cblas_dgemv(CblasRowMajor, CblasTrans, held, n, -1, basis_.data(), n, along.data(), 1, 1,
                  next.data(), 1);
      if (const double length = next.norm(); length > before / 2 && length > kNegligible) {
        next /= length;
        return length;
      }
    }
    return 0;
  }

  void start_afresh() {
    basis_.row(steps_) =
        Vector::NullaryExpr(basis_.cols(), [&] { return random_.uniform() - 0.5; });
    orthonormalise_next();
  }

  static constexpr double kNegligible = 1e-100;

  const Matrix* symmetric_;
  Matrix basis_;
  Vector diagonal_;
  Vector beside_;
  Index steps_ = 0;
  Random random_{0};
};

/// Lanczos can overlook a repeated eigenvalue. It has not if all the others lie below the least one
/// found, which a Cholesky factor proves.
bool are_the_largest(const Matrix& symmetric, const Rising& found, double size) {
  constexpr double kTie = 1e-10;
  const double least = found.values(0) + (kTie * size);
  Matrix margin = evaluated(-symmetric);
  margin.diagonal().array() += least;
  const Vector lifts = (found.values.array() - least + size).sqrt();
  lower_gram<double>(Matrix(lifts.asDiagonal() * found.rows), Op::transpose, margin, 1);
  return cholesky(std::move(margin)).has_value();
}

/// Gives up after about half the work of a reduction.
std::optional<Rising> by_lanczos(const Matrix& symmetric, lapack_int count) {
  const Index most_steps = symmetric.rows() / 3;
  Lanczos lanczos(symmetric, most_steps);
  for (Index goal = (4 * count) + 16; lanczos.steps() < most_steps; goal += goal / 4) {
    while (lanczos.steps() < std::min(goal, most_steps)) {
      lanczos.step();
    }
    if (std::optional<Rising> found = lanczos.settled(count)) {
      // The reduction keeps more digits of values that are small beside the largest.
      constexpr double kSmall = 1e-4;
      const bool accurate = found->values.cwiseAbs().minCoeff() > kSmall * lanczos.size();
      return accurate && are_the_largest(symmetric, *found, lanczos.size()) ? std::move(found)
                                                                            : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

Eigenpairs leading_eigenpairs(Matrix symmetric, Index count) {
  const lapack_int n = checked_side(symmetric.rows());
  if (count == 0) {
    return {.values = {}, .vectors = Matrix(n, 0)};
  }
  zero_upper(symmetric);
  const double size = symmetric.lpNorm<Eigen::Infinity>();
  const double unit = std::isnormal(size) ? std::ldexp(1.0, std::ilogb(size)) : 1;
  symmetric *= 1 / unit;
  const auto wanted = static_cast<lapack_int>(count);
  const bool few = (24 * count) + 96 <= n;
  std::optional<Rising> quick = few ? by_lanczos(symmetric, wanted) : std::nullopt;
  const Rising found = quick ? std::move(*quick) : by_reduction(std::move(symmetric), wanted);
  return {.values = unit * found.values.reverse(),
          .vectors = evaluated(found.rows.colwise().reverse().transpose())};
}

Eigenpairs all_eigenpairs(Matrix symmetric) {
  const Index count = symmetric.rows();
  return leading_eigenpairs(std::move(symmetric), count);
}

}  // namespace viewfold
