#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "viewfold/matrix.hpp"

namespace viewfold {

/// One block of samples: per view, the embedded rows at unit length, and the gradient of the loss
/// with respect to them.
template <class T>
struct Batch {
  /// From rows of any length.
  explicit Batch(std::vector<MatrixOf<T>> embedded);

  /// The same unit rows in another precision, with no gradient yet.
  template <class Other>
  [[nodiscard]] Batch<Other> cast() const {
    Batch<Other> copy(std::vector<MatrixOf<Other>>{});
    copy.groups = groups;
    for (const MatrixOf<T>& view : z) {
      copy.z.emplace_back(view.template cast<Other>());
      copy.gradient.emplace_back(MatrixOf<Other>::Zero(view.rows(), view.cols()));
    }
    return copy;
  }

  [[nodiscard]] Index rows() const { return z.front().rows(); }

  /// The gradient with respect to view m's rows as they were given.
  MatrixOf<T> take_gradient(std::size_t m);

  std::vector<MatrixOf<T>> z;         ///< per view, unit rows
  std::vector<MatrixOf<T>> gradient;  ///< with respect to `z`
  std::vector<VectorOf<T>> factors;   ///< 1 / each row's original length
  /// Empty, or one per row. Rows of one group are positives.
  std::span<const std::int32_t> groups;
};

/// Scales each row to length 1 and returns the factors. A row that is zero to rounding has no
/// direction: it stays zero, and its factor of 0 gives it no gradient.
template <class T>
VectorOf<T> to_unit_rows(MatrixOf<T>& rows);

}  // namespace viewfold
