#pragma once

#include "spectral/row_space.hpp"

// For methods that find directions in one view at a time.
namespace viewfold {

/// Ridge regression on each view: P_m = B_m^-1 X_m^T Y, where B_m is X_m^T X_m, shrunk.
class RidgeMap {
 public:
  RidgeMap(const RowSpace& space, const PerView& shrinkage);

  [[nodiscard]] Matrix operator()(std::size_t m, ConstBlock targets) const;

  /// Every view's regression on the same orthonormal columns, scaled to unit variance.
  [[nodiscard]] Solution solution(ConstBlock targets) const;

  [[nodiscard]] const std::vector<double>& shrinkage() const { return shrinkage_; }

 private:
  const RowSpace* space_;
  std::vector<Matrix> factors_;
  std::vector<double> shrinkage_;
};

/// For an objective that ignores each view's rotation: stacks the views' directions, each turned
/// towards the principal components of their joint scores (orthogonal Procrustes).
Matrix aligned_directions(const RowSpace& space, const std::vector<Matrix>& directions);

/// The views by rising |X_m^T X_m|: an order to update them in that is not the one they came in.
std::vector<Index> turn_order(const RowSpace& space);

/// `components`, within the rank of every view.
Components within_each_view(const RowSpace& space, Components components);

}  // namespace viewfold
