#include "contrastive/batch.hpp"

#include <cmath>

#include "linalg/products.hpp"

namespace viewfold {

template <class T>
VectorOf<T> to_unit_rows(MatrixOf<T>& rows) {
  constexpr double kZeroShare = std::is_same_v<T, float> ? 1e-6 : 1e-9;
  return normalise_rows<T>(rows, kZeroShare * rows.norm() / std::sqrt(rows.rows()));
}

template <class T>
Batch<T>::Batch(std::vector<MatrixOf<T>> embedded) : z(std::move(embedded)) {
  for (MatrixOf<T>& view : z) {
    factors.push_back(to_unit_rows(view));
    gradient.emplace_back(MatrixOf<T>::Zero(view.rows(), view.cols()));
  }
}

template <class T>
MatrixOf<T> Batch<T>::take_gradient(std::size_t m) {
  MatrixOf<T> result = std::move(gradient[m]);
  for (Index row = 0; row < result.rows(); ++row) {
    const T along = result.row(row).dot(z[m].row(row));
    result.row(row) = factors[m](row) * (result.row(row) - (along * z[m].row(row)));
  }
  return result;
}

template struct Batch<float>;
template struct Batch<double>;
template VectorOf<float> to_unit_rows(MatrixF&);
template Vector to_unit_rows(Matrix&);

}  // namespace viewfold
