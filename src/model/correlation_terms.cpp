#include "model/correlation_terms.hpp"

#include <array>

#include "data/presence.hpp"

namespace viewfold {

Matrix correlation_terms(std::span<const Matrix> views) {
  if (const Matrix presence = presence_of(views); presence.size() > 0) {
    const Matrix terms =
        mean_over_pairs(presence, [&](const auto& rows, Index first, Index second) {
          return correlation_terms(std::array<Matrix, 2>{views[first](rows, Eigen::all),
                                                         views[second](rows, Eigen::all)});
        });
    return terms.size() > 0 ? terms : Matrix::Zero(presence.rows(), views.front().cols());
  }
  Matrix earlier = Matrix::Zero(views.front().rows(), views.front().cols());
  Matrix terms = earlier;
  for (Matrix scores : views) {
    constexpr double kRounding = 1e-12;
    const Eigen::RowVectorXd size = scores.colwise().norm();
    scores.rowwise() -= scores.colwise().mean().eval();
    const Eigen::RowVectorXd spread = scores.colwise().norm();
    scores *=
        (spread.array() > kRounding * size.array()).select(spread.cwiseInverse(), 0).asDiagonal();
    terms += scores.cwiseProduct(earlier);
    earlier += scores;
  }
  const auto count = static_cast<double>(views.size());
  return terms * (static_cast<double>(terms.rows()) / (count * (count - 1) / 2));
}

}  // namespace viewfold
