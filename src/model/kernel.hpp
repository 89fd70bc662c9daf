#pragma once

#include <functional>

#include "data/scaled_view.hpp"

// The Gaussian kernel exp(-|a - b|^2 / bandwidth).
namespace viewfold {

/// Between all the rows of a view.
Matrix kernel_matrix(const ScaledView& rows, double bandwidth);

/// Between any rows and fixed landmarks, which must outlive it.
class LandmarkKernel {
 public:
  /// Unless `basis` is empty, it multiplies the rows first.
  LandmarkKernel(ScaledView rows, const Matrix& basis, const Matrix& landmarks, double bandwidth);

  /// Calls `use`, on all threads, with a few of the rows at a time and their positions in `rows`.
  void visit(RowSet rows, const std::function<void(Range positions, Matrix& kernel)>& use) const;

 private:
  [[nodiscard]] Matrix sparse_products(RowSet rows) const;

  ScaledView rows_;
  const Matrix* basis_;
  const Matrix* landmarks_;
  double bandwidth_;
  Vector landmark_squares_;
  Vector along_offset_;  // per landmark; set when the rows are multiplied as they are stored
};

/// Rows whose random features are worth forming at once.
inline constexpr Index kFourierRows = 128;

/// [cos(Z frequencies), sin(Z frequencies)] for some rows. With normal frequencies of variance
/// 2 / bandwidth, their inner products estimate the kernel times the number of frequencies (Rahimi
/// and Recht 2007).
Matrix fourier_features(const ScaledView& view, RowSet rows, const Matrix& frequencies);

}  // namespace viewfold
