#include "linalg/tridiagonal.hpp"

#include <cmath>

#include "linalg/lapack.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

constexpr Index kLargestSerial = 640;
constexpr Index kPanel = 32;

/// y += factor * op(a) x
void add_times(const ConstBlock& a, Op op, const double* x, double factor, double* y) {
  cblas_dgemv(CblasRowMajor, op == Op::plain ? CblasNoTrans : CblasTrans,
              static_cast<blasint>(a.rows()), static_cast<blasint>(a.cols()), factor, a.data(),
              static_cast<blasint>(a.outerStride()), x, 1, 1, y, 1);
}

/// Reduces the last kPanel rows of the leading square of side `side`, as dlatrd does, and updates
/// the rest of it.
void reduce_panel(Matrix& symmetric, Index side, Tridiagonal& found) {
  // What is still to be subtracted is left^T right: each reflector v adds the rows (v, w) to the
  // one and (w, v) to the other.
  Matrix left = Matrix::Zero(2 * kPanel, side);
  Matrix right = Matrix::Zero(2 * kPanel, side);
  for (Index done = 0; done < kPanel; ++done) {
    const Index at = side - 1 - done;
    double* row = symmetric.row(at).data();
    const Vector pending = left.col(at);
    add_times(right.topLeftCorner(2 * done, at + 1), Op::transpose, pending.data(), -1, row);
    double& scale = found.reflector_scales(at - 1);
    check(LAPACKE_dlarfg_work(static_cast<lapack_int>(at), &row[at - 1], row, 1, &scale), "dlarfg");
    found.diagonal(at) = row[at];
    found.beside(at - 1) = row[at - 1];

    Vector v = symmetric.row(at).head(at);
    v(at - 1) = 1;
    Vector w = symmetric_times(symmetric, v);
    Vector along = Vector::Zero(2 * kPanel);
    add_times(right.topLeftCorner(2 * done, at), Op::plain, v.data(), 1, along.data());
    add_times(left.topLeftCorner(2 * done, at), Op::transpose, along.data(), -1, w.data());
    w *= scale;
    w -= (scale / 2 * w.dot(v)) * v;
    left.row(2 * done).head(at) = right.row((2 * done) + 1).head(at) = v;
    left.row((2 * done) + 1).head(at) = right.row(2 * done).head(at) = w;
  }
  const Index rest = side - kPanel;
  lower_product<double>(left.leftCols(rest), right.leftCols(rest), Op::transpose,
                        symmetric.topLeftCorner(rest, rest), -1, 1);
}

}  // namespace

Vector symmetric_times(const Matrix& symmetric, const Vector& x) {
  const Index side = x.size();
  const Index parts = side <= kLargestSerial ? 1 : 2 * ceil_div(side, 1024);
  // Bands of equal area.
  const auto edge = [&](Index part) {
    return std::lround(static_cast<double>(side) *
                       std::sqrt(static_cast<double>(part) / static_cast<double>(parts)));
  };
  return parallel_sum<Vector>(parts, Vector::Zero(side), [&](Vector& y, Index part) {
    simd::add_symmetric_rows(symmetric.data(), symmetric.cols(), edge(part), edge(part + 1),
                             x.data(), y.data());
  });
}

Tridiagonal reduce_to_tridiagonal(Matrix& symmetric) {
  const Index n = symmetric.rows();
  Tridiagonal found{Vector(n), Vector::Zero(n), Vector::Zero(n)};
  Index side = n;
  for (; side > kLargestSerial; side -= kPanel) {
    reduce_panel(symmetric, side, found);
  }
  check(LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'U', static_cast<lapack_int>(side), symmetric.data(),
                       static_cast<lapack_int>(n), found.diagonal.data(), found.beside.data(),
                       found.reflector_scales.data()),
        "dsytrd");
  return found;
}

}  // namespace viewfold
