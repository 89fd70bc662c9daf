#include "linalg/products.hpp"

#include <cblas.h>

#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "linalg/large.hpp"
#include "linalg/simd.hpp"
#include "linalg/strips.hpp"

namespace viewfold {
namespace {

// Below this many multiply-adds, waking a second thread costs more than it saves.
constexpr double kParallelWork = 3e6;
// Up to this many columns in the result, strips beat OpenBLAS.
constexpr Index kFewColumns = 64;
// A deep product with a result this small is cut along its depth, not across the result.
constexpr Index kSmallResult = Index{1} << 18;
constexpr Index kDepthPerTask = 2048;

blasint blas_size(Index size) {
  if (size > std::numeric_limits<blasint>::max()) {
    fail("a matrix side of {} is more than BLAS can address", size);
  }
  return static_cast<blasint>(size);
}

template <class Matrix>
blasint stride_of(const Matrix& matrix) {
  return blas_size(std::max<Index>({matrix.outerStride(), matrix.cols(), 1}));
}

CBLAS_TRANSPOSE blas_op(Op op) { return op == Op::plain ? CblasNoTrans : CblasTrans; }

Op flipped(Op op) { return op == Op::plain ? Op::transpose : Op::plain; }

/// The given rows of op(a), still to be read through `op`.
template <class T>
ConstBlockOf<T> rows_of(const ConstBlockOf<T>& a, Op op, Range rows) {
  return op == Op::plain ? a.block(rows.first, 0, rows.count, a.cols())
                         : a.block(0, rows.first, a.rows(), rows.count);
}

template <class T>
Index depth_of(const ConstBlockOf<T>& a, Op op) {
  return op == Op::plain ? a.cols() : a.rows();
}

template <class T>
auto for_type(auto for_float, auto for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

template <class T>
strips::Operand<T> operand(const ConstBlockOf<T>& a, Op op) {
  return op == Op::plain ? strips::Operand<T>{a.data(), a.outerStride(), 1}
                         : strips::Operand<T>{a.data(), 1, a.outerStride()};
}

/// On this thread. With `lower_only`, what lies above the diagonal is left unspecified.
template <class T>
void gemm(const ConstBlockOf<T>& a, Op op_a, const ConstBlockOf<T>& b, Op op_b, BlockOf<T> out,
          T alpha, T beta, bool lower_only = false) {
  const Index depth = depth_of(a, op_a);
  if ((lower_only || out.cols() <= kFewColumns) && out.size() > 0 && depth > 0 &&
      strips::are_fast()) {
    if (beta == 0) {
      out.setZero();
    } else if (beta != 1) {
      out *= beta;
    }
    strips::add({operand(a, op_a), operand(b, op_b), out.data(), out.outerStride(), out.rows(),
                 out.cols(), depth, alpha, lower_only});
    return;
  }
  if (lower_only && a.data() == b.data() && a.outerStride() == b.outerStride()) {
    for_type<T>(cblas_ssyrk, cblas_dsyrk)(CblasRowMajor, CblasLower, blas_op(op_a),
                                          blas_size(out.rows()), blas_size(depth), alpha, a.data(),
                                          stride_of(a), beta, out.data(), stride_of(out));
    return;
  }
  for_type<T>(cblas_sgemm, cblas_dgemm)(CblasRowMajor, blas_op(op_a), blas_op(op_b),
                                        blas_size(out.rows()), blas_size(out.cols()),
                                        blas_size(depth), alpha, a.data(), stride_of(a), b.data(),
                                        stride_of(b), beta, out.data(), stride_of(out));
}

/// Each task packs the other operand again, so tasks are as large as still leaves several.
Index task_side(Index side) { return std::clamp<Index>(ceil_div(side, 4), 96, 768); }

bool is_deep(Index depth, Index result_size) {
  return depth > kDepthPerTask && result_size <= kSmallResult;
}

/// out = beta * out + the sum of what `add(part of the depth, total)` adds to its totals.
template <class T>
void sum_over_depth(Index depth, BlockOf<T> out, T beta,
                    const std::function<void(Range, MatrixOf<T>&)>& add) {
  const Index parts = ceil_div(depth, kDepthPerTask);
  const auto sum = parallel_sum<MatrixOf<T>>(
      parts, MatrixOf<T>::Zero(out.rows(), out.cols()),
      [&](MatrixOf<T>& total, Index part) { add(even_part(depth, parts, part), total); });
  if (beta == 0) {
    out = sum;
  } else {
    out = (beta * out) + sum;
  }
}

template <class T>
MatrixOf<T> result_matrix(Index rows, Index cols) {
  if constexpr (std::is_same_v<T, double>) {
    return large_matrix(rows, cols);
  } else {
    return {rows, cols};
  }
}

}  // namespace

template <class T>
void multiply(ConstBlockOf<T> a, Op op_a, ConstBlockOf<T> b, Op op_b, BlockOf<T> out,
              std::type_identity_t<T> alpha, std::type_identity_t<T> beta) {
  const Index depth = depth_of(a, op_a);
  if (depth != depth_of(b, flipped(op_b)) || out.rows() != depth_of(a, flipped(op_a)) ||
      out.cols() != depth_of(b, op_b)) {
    throw std::logic_error("multiply: the shapes do not fit");
  }
  if (static_cast<double>(out.size()) * static_cast<double>(depth) < kParallelWork) {
    gemm<T>(a, op_a, b, op_b, out, alpha, beta);
  } else if (is_deep(depth, out.size())) {
    sum_over_depth<T>(depth, out, beta, [&](Range part, MatrixOf<T>& total) {
      gemm<T>(rows_of(a, flipped(op_a), part), op_a, rows_of(b, op_b, part), op_b, total, alpha, 1);
    });
  } else if (out.rows() >= out.cols()) {
    parallel_ranges(out.rows(), task_side(out.rows()), [&](Range rows) {
      gemm<T>(rows_of(a, op_a, rows), op_a, b, op_b, out.middleRows(rows.first, rows.count), alpha,
              beta);
    });
  } else {
    parallel_ranges(out.cols(), task_side(out.cols()), [&](Range cols) {
      gemm<T>(a, op_a, rows_of(b, flipped(op_b), cols), op_b,
              out.middleCols(cols.first, cols.count), alpha, beta);
    });
  }
}

template <class T>
MatrixOf<T> product(std::type_identity_t<ConstBlockOf<T>> a,
                    std::type_identity_t<ConstBlockOf<T>> b) {
  MatrixOf<T> out = result_matrix<T>(a.rows(), b.cols());
  multiply<T>(a, Op::plain, b, Op::plain, out);
  return out;
}

template <class T>
MatrixOf<T> product_tn(std::type_identity_t<ConstBlockOf<T>> a,
                       std::type_identity_t<ConstBlockOf<T>> b) {
  MatrixOf<T> out = result_matrix<T>(a.cols(), b.cols());
  multiply<T>(a, Op::transpose, b, Op::plain, out);
  return out;
}

template <class T>
MatrixOf<T> product_nt(std::type_identity_t<ConstBlockOf<T>> a,
                       std::type_identity_t<ConstBlockOf<T>> b) {
  MatrixOf<T> out = result_matrix<T>(a.rows(), b.rows());
  multiply<T>(a, Op::plain, b, Op::transpose, out);
  return out;
}

template <class T>
void lower_product(ConstBlockOf<T> a, ConstBlockOf<T> b, Op op, BlockOf<T> out,
                   std::type_identity_t<T> alpha, std::type_identity_t<T> beta) {
  const Index side = out.rows();
  const Index depth = depth_of(a, op);
  if (is_deep(depth, out.size())) {
    sum_over_depth<T>(depth, out, beta, [&](Range part, MatrixOf<T>& total) {
      gemm<T>(rows_of(a, flipped(op), part), op, rows_of(b, flipped(op), part), flipped(op), total,
              alpha, 1, true);
    });
    return;
  }
  const bool small = static_cast<double>(out.size()) * static_cast<double>(depth) < kParallelWork;
  const Index bands = small ? 1 : ceil_div(side, std::max<Index>(task_side(side), 320));
  parallel_for(bands * bands, [&](Index tile) {
    const Range rows = even_part(side, bands, tile / bands);
    const Range cols = even_part(side, bands, tile % bands);
    if (rows.first >= cols.first) {
      gemm<T>(rows_of(a, op, rows), op, rows_of(b, op, cols), flipped(op),
              out.block(rows.first, cols.first, rows.count, cols.count), alpha, beta,
              rows.first == cols.first);
    }
  });
}

void mirror_lower(Block square) {
  parallel_rows(square.rows(), square.cols() / 2, [&](Range rows) {
    constexpr Index kTile = 8;  // rows that share a cache line of each column
    for (Index first = rows.first; first < rows.end(); first += kTile) {
      const Index end = std::min(first + kTile, rows.end());
      for (Index col = first + 1; col < square.cols(); ++col) {
        for (Index row = first; row < std::min(end, col); ++row) {
          square(row, col) = square(col, row);
        }
      }
    }
  });
}

Matrix gram(ConstBlock a) {
  Matrix out = large_matrix(a.cols(), a.cols());
  lower_gram<double>(a, Op::transpose, out);
  mirror_lower(out);
  return out;
}

Matrix outer_gram(ConstBlock a) {
  Matrix out = large_matrix(a.rows(), a.rows());
  lower_gram<double>(a, Op::plain, out);
  mirror_lower(out);
  return out;
}

Matrix congruent(ConstBlock symmetric, ConstBlock basis) {
  Matrix out = large_matrix(basis.cols(), basis.cols());
  lower_product<double>(basis, product(symmetric, basis), Op::transpose, out);
  mirror_lower(out);
  return out;
}

// One core cannot draw a large matrix from memory fast enough, and OpenBLAS's own threads would
// make the rounding depend on their number.
Vector symmetric_times(const Matrix& symmetric, const Vector& x) {
  constexpr Index kLargestSerial = 640;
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

simd::SparseRow sparse_row(const SparseMatrix& matrix, Index row) {
  const std::int64_t first = matrix.starts[row];
  return {matrix.columns.data() + first, matrix.values.data() + first,
          matrix.starts[row + 1] - first};
}

Matrix product(const SparseMatrix& a, ConstBlock b) {
  Matrix out = Matrix::Zero(a.rows(), b.cols());
  parallel_ranges(a.rows(), 1024, [&](Range rows) {
    for (Index row = rows.first; row < rows.end(); ++row) {
      simd::gather_rows(sparse_row(a, row), b.data(), b.outerStride(), b.cols(),
                        out.row(row).data());
    }
  });
  return out;
}

template void multiply<float>(ConstBlockOf<float>, Op, ConstBlockOf<float>, Op, BlockOf<float>,
                              float, float);
template void multiply<double>(ConstBlock, Op, ConstBlock, Op, Block, double, double);
template MatrixF product<float>(ConstBlockOf<float>, ConstBlockOf<float>);
template Matrix product<double>(ConstBlock, ConstBlock);
template MatrixF product_tn<float>(ConstBlockOf<float>, ConstBlockOf<float>);
template Matrix product_tn<double>(ConstBlock, ConstBlock);
template MatrixF product_nt<float>(ConstBlockOf<float>, ConstBlockOf<float>);
template Matrix product_nt<double>(ConstBlock, ConstBlock);
template void lower_product<float>(ConstBlockOf<float>, ConstBlockOf<float>, Op, BlockOf<float>,
                                   float, float);
template void lower_product<double>(ConstBlock, ConstBlock, Op, Block, double, double);

template <class T>
VectorOf<T> normalise_rows(BlockOf<T> rows, double least) {
  VectorOf<T> factors(rows.rows());
  for (Index row = 0; row < rows.rows(); ++row) {
    const T length = rows.row(row).norm();
    factors(row) = length > least ? 1 / length : 0;
    rows.row(row) *= factors(row);
  }
  return factors;
}

template VectorOf<float> normalise_rows<float>(BlockOf<float>, double);
template Vector normalise_rows<double>(Block, double);

}  // namespace viewfold
