#include <cmath>

#include "linalg/factor.hpp"
#include "linalg/large.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/per_view.hpp"
#include "spectral/shrinkage.hpp"
#include "viewfold/methods/related.hpp"

namespace viewfold {
namespace {

/// Makes `objective` blind to the unit vector `barred`, which lies in the columns `own`.
void project_out(Matrix& objective, Range own, const Matrix& barred) {
  auto rows = objective.middleRows(own.first, own.count);
  multiply<double>(barred, Op::plain, product_tn(barred, rows), Op::plain, rows, -1, 1);
  auto cols = objective.middleCols(own.first, own.count);
  multiply<double>(product(cols, barred), Op::plain, barred, Op::transpose, cols, -1, 1);
}

Solution fit_mulda(TrainingSet& data, const MuldaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage);
  Components components = within_each_view(space, joint_components(space, options.n_components));
  components.preferred = space.class_counts().size() - 1;
  Matrix directions(space.width(), components.count());

  std::vector<Matrix> factors;
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    factors.push_back(space.gram(m, m));
  }
  const std::vector<double> shrinkage = shrink_constraints(space, factors, options.shrinkage);
  const double mean_trace = space.gram().trace() / static_cast<double>(space.view_count());
  Matrix objective = space.assemble(
      diagonal_of(space, space.between_class()),
      [&](std::size_t m, std::size_t v) -> Matrix { return options.gamma * space.gram(m, v); });
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    const auto [first, rank] = space.columns(m);
    factors[m] =
        constraint_factor(factors[m] * (mean_trace / space.block(space.gram(), m, m).trace()));
    solve_left(factors[m], Op::plain, objective.middleRows(first, rank));
    solve_right(factors[m], Op::transpose, objective.middleCols(first, rank));
  }

  // In these whitened coordinates, later directions are orthogonal to L_m^-1 X_m^T X_m p_m.
  Matrix barred = Matrix::Zero(space.width(), directions.cols());
  for (Index component = 0; component < directions.cols(); ++component) {
    Matrix direction = leading_eigenpairs(evaluated(objective), 1).vectors;
    for (std::size_t m = 0; m < space.view_count(); ++m) {
      const auto [first, rank] = space.columns(m);
      solve_left(factors[m], Op::transpose, direction.middleRows(first, rank));
      Matrix next = product(space.block(space.gram(), m, m), direction.middleRows(first, rank));
      solve_left(factors[m], Op::plain, next);
      auto earlier = barred.middleRows(first, rank);
      next -= product(earlier, product_tn(earlier, next));
      next.normalize();
      earlier.col(component) = next;
      project_out(objective, space.columns(m), next);
    }
    directions.col(component) = direction;
  }
  Solution solution = space.solution(
      directions * std::sqrt(static_cast<double>(space.view_count()) * space.rows()));
  solution.summary.shrinkage = shrinkage;
  return solution;
}

}  // namespace

void MuldaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kClassComponentsHelp);
  add_shrinkage(table, shrinkage);
  table.add("gamma", gamma, "Weight of the covariance between views.")
      .above(0)
      .grid({0.01, 0.1, 1.0, 10.0, 100.0});
}

Method MuldaOptions::method() {
  return make_method(
      fit_mulda,
      {.class_name = "MULDA",
       .summary = "LDA in each view, tied by their covariance, with uncorrelated scores.",
       .needs_labels = true,
       .from_moments = true,
       .source = "Yang and Sun 2014; Sun, Xie and Yang 2016"});
}

}  // namespace viewfold
