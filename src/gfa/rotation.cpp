// With S the factors' moments, Q_m = E[W_m^T W_m], d_m the views' widths and r_k the columns of R,
// the relevances at their best leave this to minimise:
//   tr(S (R R^T)^-1) / 2 - (sum d_m - n) log |det R| + sum_m sum_k d_m log(r_k^T Q_m r_k) / 2.
#include "gfa/rotation.hpp"

#include <cmath>

#include "contrastive/optimisers.hpp"
#include "linalg/factor.hpp"

namespace viewfold {

Matrix best_rotation(const Matrix& moments, double rows, const std::vector<ViewPosterior>& views) {
  constexpr Index kSteps = 8;
  constexpr double kLeastGain = 1e-3;
  const Index count = moments.rows();
  // Mixing a view's strong factor into one that it lacks costs far more than the reverse, so each
  // entry of R is measured in units of its own curvature.
  Matrix units = Matrix::Constant(count, count, rows);
  double excess = -rows;
  for (const ViewPosterior& view : views) {
    if (view.features() > 0) {
      const Vector sizes = view.weight_moments().diagonal();
      units += view.features() * sizes.lazyProduct(sizes.cwiseInverse().transpose());
      excess += view.features();
    }
  }
  units = units.array().rsqrt();
  const auto rotation_at = [&](ConstBlock point) -> Matrix {
    return Matrix::Identity(count, count) + point.cwiseProduct(units);
  };
  const auto objective = [&](ConstBlock point, Block gradient) {
    const Matrix rotation = rotation_at(point);
    const std::optional<Matrix> lower = cholesky(outer_gram(rotation));
    if (!lower) {
      constexpr double kForbidden = 1e100;
      gradient.setZero();
      return kForbidden;
    }
    Matrix inverse = rotation;  // R^-T
    solve_cholesky(*lower, inverse);
    const Matrix turned = congruent(moments, inverse);
    double loss = (turned.trace() / 2) - (excess * lower->diagonal().array().log().sum());
    gradient = -product(inverse, turned) - (excess * inverse);
    for (const ViewPosterior& view : views) {
      if (view.features() > 0) {
        const Matrix mixed = product(view.weight_moments(), rotation);
        const Vector sizes = column_sums<double>(mixed.cwiseProduct(rotation));
        loss += view.features() * sizes.array().log().sum() / 2;
        gradient += view.features() * mixed * sizes.cwiseInverse().asDiagonal();
      }
    }
    gradient.array() *= units.array();
    return loss;
  };
  Matrix point = Matrix::Zero(count, count);
  minimise(objective, point, kSteps, kLeastGain);
  return rotation_at(point);
}

}  // namespace viewfold
