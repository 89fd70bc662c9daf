#include <cmath>
#include <tuple>

#include "base/fail.hpp"
#include "linalg/factor.hpp"
#include "linalg/large.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/shrinkage.hpp"
#include "training/subspace.hpp"
#include "viewfold/methods/yardsticks.hpp"

namespace viewfold {
namespace {

/// From the factor of the between-class scatter, and the shrunk within-class scatter.
Matrix discriminants(Matrix means, Matrix within, const Components& components) {
  const Matrix lower = constraint_factor(std::move(within));
  // The factor has a row per class, so this SVD is small.
  solve_right(lower, Op::transpose, means);
  const Svd svd = leading_svd(means, components.count());
  constexpr double kNull = 1e-9;
  const Index rank = (svd.values.array() > kNull * svd.values(0)).count();
  Matrix directions =
      svd.right.leftCols(components.within(rank, "the rank of the class means").count());
  solve_left(lower, Op::transpose, directions);
  return directions;
}

double all_features(TrainingSet& data) {
  Index features = 0;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    features += data.feature_count(m);
  }
  return static_cast<double>(features);
}

/// The discriminants span the ridge regression of the classes, so they need no scatter matrix.
Solution large_lda(TrainingSet& data, const LdaOptions& options) {
  const auto rows = static_cast<double>(data.rows());
  const double features = all_features(data);
  const double shrinkage = options.shrinkage.value_or(shrinkage_for_large(rows, features));
  if (shrinkage == 0 && features >= rows) {
    fail("shrinkage 0 needs more rows than columns; raise it or leave it at auto");
  }
  std::vector<ScaledView> views;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    views.push_back(data.view(m));
  }
  const Concatenation all(std::move(views));
  const Vector shares = data.class_counts().cwiseSqrt().cwiseInverse();
  Matrix means = large_matrix(shares.size(), all.columns().back().end());
  double total = 0;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    means.middleCols(all.columns()[m].first, all.columns()[m].count) =
        shares.asDiagonal() * data.class_sums(m, data.view(m));
    total += data.column_squares(m).sum();
  }
  constexpr double kLeastSpread = 1e-10;
  const double ridge =
      shrinkage * std::max(total - means.squaredNorm(), kLeastSpread * total) / features;
  Matrix basis = ridge_directions(data, {0, std::ssize(all.views())}, means, 1 - shrinkage, ridge,
                                  options.shrinkage ? kRidgeTolerance / 10 : kRidgeTolerance);
  const Matrix to_basis = whitener(gram(basis), kLeastSpread);
  const Components components = class_components(data, options.n_components)
                                    .within(to_basis.cols(), "the rank of the class means");
  std::ignore = components.count();
  basis = product(basis, to_basis);
  means = product(means, basis);
  Matrix within = (1 - shrinkage) * within_scatter(gram(all.project(basis)), means);
  within.diagonal().array() += ridge;
  const Matrix directions = discriminants(std::move(means), std::move(within), components);
  Solution solution{.weights = all.cut(product(basis, directions * std::sqrt(rows)))};
  solution.summary.shrinkage.assign(data.view_count(), shrinkage);
  return solution;
}

Solution fit_lda(TrainingSet& data, const LdaOptions& options) {
  if (data.scaling().subspace > 0 && data.labels().class_count() <= kSubspaceAxes) {
    return large_lda(data, options);
  }
  const RowSpace& space =
      RowSpace::of(data, options.shrinkage ? PerView{*options.shrinkage} : PerView{});
  Matrix means = space.between_factor();
  Matrix within = within_scatter(evaluated(space.gram()), means);
  const double shrinkage = shrink(within, options.shrinkage, data.scaling().is_textbook(0),
                                  space.rows(), all_features(data), space.gram().trace());
  Solution solution = space.solution(discriminants(std::move(means), std::move(within),
                                                   class_components(space, options.n_components)) *
                                     std::sqrt(space.rows()));
  solution.summary.shrinkage.assign(data.view_count(), shrinkage);
  return solution;
}

}  // namespace

void LdaOptions::declare(OptionTable& table) {
  add_components(table, n_components, "one less than the number of classes");
  table
      .add("shrinkage", shrinkage,
           "How far the within-class scatter moves towards a multiple of the identity. 0 is the "
           "textbook method. auto is 0 with ten or more rows a column, and otherwise an estimate.")
      .between(0, 1)
      .grid({0.001, 0.01, 0.1, 0.3, 0.6, 0.9, 0.99});
}

Method LdaOptions::method() {
  return make_method(fit_lda,
                     {.class_name = "LDA",
                      .summary = "Shrunk linear discriminant analysis of the concatenated views.",
                      .needs_labels = true,
                      .yardstick = true,
                      .from_moments = true,
                      .source = "Fisher 1936"});
}

}  // namespace viewfold
