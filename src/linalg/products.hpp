#pragma once

#include <type_traits>

#include "linalg/simd.hpp"
#include "viewfold/matrix.hpp"

// Matrix products on OpenBLAS or by strips, spread over our threads when large. Use these in place
// of Eigen's operator*, which is built for the oldest processors. T is float or double.
namespace viewfold {

enum class Op : bool { plain, transpose };

/// out = factor * op(a) op(b) + keep * out
template <class T>
void multiply(ConstBlockOf<T> a, Op op_a, ConstBlockOf<T> b, Op op_b, BlockOf<T> out,
              std::type_identity_t<T> factor = 1, std::type_identity_t<T> keep = 0);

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

/// The lower triangle of out = factor * op(a) op(b)^T + keep * out. What lies above it is
/// unspecified.
template <class T>
void lower_product(ConstBlockOf<T> a, ConstBlockOf<T> b, Op op, BlockOf<T> out,
                   std::type_identity_t<T> factor = 1, std::type_identity_t<T> keep = 0);

template <class T>
void lower_gram(ConstBlockOf<T> a, Op op, BlockOf<T> out, std::type_identity_t<T> keep = 0) {
  lower_product<T>(a, a, op, out, 1, keep);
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

simd::SparseRow sparse_row(const SparseMatrix& matrix, Index row);

/// sparse * dense
Matrix product(const SparseMatrix& a, ConstBlock b);

}  // namespace viewfold
