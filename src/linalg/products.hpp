#pragma once

#include <span>
#include <type_traits>

#include "linalg/simd.hpp"
#include "viewfold/matrix.hpp"

// Matrix products on OpenBLAS or by strips, spread over our threads when large. Use these in place
// of Eigen's operator*, which is built for the oldest processors. T is float or double.
namespace viewfold {

enum class Op : bool { plain, transpose };

/// out = alpha * op(a) op(b) + beta * out, as gemm.
template <class T>
void multiply(ConstBlockOf<T> a, Op op_a, ConstBlockOf<T> b, Op op_b, BlockOf<T> out,
              std::type_identity_t<T> alpha = 1, std::type_identity_t<T> beta = 0);

/// a b
template <class T = double>
MatrixOf<T> product(std::type_identity_t<ConstBlockOf<T>> a,
                    std::type_identity_t<ConstBlockOf<T>> b);

/// a^T b
template <class T = double>
MatrixOf<T> product_tn(std::type_identity_t<ConstBlockOf<T>> a,
                       std::type_identity_t<ConstBlockOf<T>> b);

/// a b^T
template <class T = double>
MatrixOf<T> product_nt(std::type_identity_t<ConstBlockOf<T>> a,
                       std::type_identity_t<ConstBlockOf<T>> b);

/// The lower triangle of out = alpha * op(a) op(b)^T + beta * out. What lies above it is
/// unspecified.
template <class T>
void lower_product(ConstBlockOf<T> a, ConstBlockOf<T> b, Op op, BlockOf<T> out,
                   std::type_identity_t<T> alpha = 1, std::type_identity_t<T> beta = 0);

template <class T>
void lower_gram(ConstBlockOf<T> a, Op op, BlockOf<T> out, std::type_identity_t<T> beta = 0) {
  lower_product<T>(a, a, op, out, 1, beta);
}

/// Eigen's colwise().sum() reads a tall matrix once for every few columns.
template <class T>
Eigen::RowVectorX<T> column_sums(ConstBlockOf<T> a) {
  Eigen::RowVectorX<T> sums = Eigen::RowVectorX<T>::Zero(a.cols());
  for (Index row = 0; row < a.rows(); ++row) {
    sums += a.row(row);
  }
  return sums;
}

/// Scales each row to length 1 and returns the factors. A row no longer than `least` becomes 0.
template <class T>
VectorOf<T> normalise_rows(BlockOf<T> rows, double least);

/// Copies the lower triangle over the upper one.
void mirror_lower(Block square);

/// a^T a
Matrix gram(ConstBlock a);

/// a a^T
Matrix outer_gram(ConstBlock a);

/// basis^T symmetric basis
Matrix congruent(ConstBlock symmetric, ConstBlock basis);

/// The leading square of `symmetric`, of which the lower triangle is read, times x.
Vector symmetric_times(const Matrix& symmetric, const Vector& x);

simd::SparseRow sparse_row(const SparseMatrix& matrix, Index row);

SparseMatrix take_rows(const SparseMatrix& matrix, std::span<const Index> chosen);

/// Calls `visit(column, entry of a, entry of b)` for each column that either row uses, in order.
template <class Visit>
void merge_rows(const simd::SparseRow& a, const simd::SparseRow& b, Visit visit) {
  for (Index in_a = 0, in_b = 0; in_a < a.count || in_b < b.count;) {
    const bool has_a = in_b == b.count || (in_a < a.count && a.columns[in_a] <= b.columns[in_b]);
    const bool has_b = in_a == a.count || (in_b < b.count && b.columns[in_b] <= a.columns[in_a]);
    const std::int32_t column = has_a ? a.columns[in_a] : b.columns[in_b];
    visit(column, has_a ? a.values[in_a++] : 0, has_b ? b.values[in_b++] : 0);
  }
}

/// sparse * dense
Matrix product(const SparseMatrix& a, ConstBlock b);

}  // namespace viewfold
