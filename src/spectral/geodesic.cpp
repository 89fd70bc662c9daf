#include "spectral/geodesic.hpp"

#include "base/fail.hpp"
#include "linalg/factor.hpp"
#include "linalg/large.hpp"

namespace viewfold {
namespace {

/// All the dimensions, unless wide views would make that a model as large as the dense data.
Index affordable_width(const RowSpace& space) {
  constexpr Index kMostWeights = 2'500'000;
  const TrainingSet& data = space.data();
  const Index least = std::clamp<Index>(data.rows() / 40, 10, 128);  // more rows can use more
  Index columns = 0;
  bool wide = false;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    columns += std::max(data.views()[m].cols(), data.views()[m].stand_in.features);
    wide = wide || data.is_wide(m);
  }
  return wide ? std::max({kMostWeights / columns, data.labels().class_count() - 1, least})
              : space.width();
}

}  // namespace

Geodesic::Geodesic(Matrix similar, const Matrix& dissimilar) {
  const std::optional<Matrix> lower = cholesky(std::move(similar));
  if (!lower) {
    fail("the within-class scatter is singular on this data; raise prior");
  }
  Eigenpairs pairs = all_eigenpairs(congruent_by_lower(dissimilar, *lower));
  solve_left(*lower, Op::transpose, pairs.vectors);
  basis_ = std::move(pairs.vectors);
  values_ = pairs.values.cwiseMax(0);
}

Matrix Geodesic::factor(double t) const {
  const Vector stretch = values_.array().pow(t / 2);
  return evaluated(basis_ * stretch.asDiagonal());
}

Geodesic regularised_geodesic(Matrix similar, Matrix dissimilar, double prior,
                              double mean_variance) {
  similar.diagonal().array() += prior * mean_variance;
  dissimilar.diagonal().array() += prior * mean_variance;
  return {std::move(similar), dissimilar};
}

Solution geodesic_solution(const RowSpace& space, const Geodesic& geodesic, double t,
                           std::optional<Index> n_components) {
  const Index affordable = affordable_width(space);
  const Index count =
      Components{n_components, affordable, space.width(), "the summed ranks of the views"}.count();
  const Matrix factor = geodesic.factor(t);
  Matrix scatter = congruent(space.gram(), factor);
  if (affordable < space.width()) {
    constexpr double kFirst = 1e6;  // puts the span of the class means before all other axes
    scatter += kFirst * gram(product(space.between_factor(), factor));
  }
  const Eigenpairs fused = leading_eigenpairs(std::move(scatter), count);
  return space.solution(product(factor, fused.vectors));
}

Matrix disagreement(const RowSpace& space, const RowSpace::DiagonalBlock& own,
                    const Matrix& shared) {
  const auto others = static_cast<double>(space.view_count() - 1);
  const auto cross = [&](std::size_t m, std::size_t v) -> Matrix {
    return evaluated(space.block(shared, m, v) / -others);
  };
  Matrix apart = space.assemble(own, cross);
  apart /= space.rows();
  return apart;
}

void add_geodesic_position(OptionTable& table, double& t) {
  table
      .add("t", t,
           "Position on the geodesic: 0 only whitens the within-class scatter, 1 only stretches "
           "the between-class scatter.")
      .between(0, 1)
      .grid({0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0});
}

void add_prior(OptionTable& table, double& prior) {
  table
      .add("prior", prior,
           "Pull towards the Euclidean metric, relative to the mean between-class variance.")
      .above(0)
      .grid({1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1000.0});
}

void add_alignment_weight(OptionTable& table, double& alpha) {
  table.add("alpha", alpha, "Weight of the agreement between views.")
      .at_least(0)
      .grid({1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1000.0});
}

}  // namespace viewfold
