#pragma once

#include <memory>
#include <vector>

#include "data/scaled_view.hpp"

namespace viewfold {

/// One view's features: its own columns, or random Fourier features of them.
struct FeatureMap {
  ScaledView view;
  Matrix frequencies;  ///< empty for the linear kernel
  std::vector<Index> kept_rows;
  std::shared_ptr<const Matrix> kept_kernel;  ///< of those

  [[nodiscard]] Index width() const {
    return frequencies.size() > 0 ? 2 * frequencies.cols() : view.cols();
  }

  /// out = the features of these rows
  template <class T>
  void load(RowSet rows, BlockOf<T> out) const;

  /// The features' inner products among these rows.
  [[nodiscard]] Matrix kernel(const std::vector<Index>& rows) const;

  /// Saves `kernel` its work on these rows, in this map and its copies.
  void keep_kernel(const std::vector<Index>& rows);

  /// features^T scores, over all the rows.
  [[nodiscard]] Matrix back_projection(const Matrix& scores) const;
};

/// Whether products of this many multiply-adds on random features are worth taking in float32.
constexpr bool is_large_product(double work) { return work > 5e8; }

/// Centres a kernel's features and scales row i by factors(i), so that their weighted mean is 0,
/// and then by roots(i), the root of its weight. Returns the weighted mean of the diagonal.
double centre_kernel(Matrix& kernel, const Vector& roots, const Vector& factors);

/// The weights of the rows in the mean that it centres on.
Vector centring_shares(const Vector& roots, const Vector& factors);

}  // namespace viewfold
