#include "multikernel/ridge.hpp"

#include "linalg/factor.hpp"
#include "linalg/large.hpp"

namespace viewfold {
namespace {

/// r for one unit, from its block of the hat matrix without the intercept.
Matrix left_out_residuals(const Matrix& hat, const Vector& roots, double total_weight,
                          Matrix residuals) {
  Matrix rest = -hat - (roots.lazyProduct(roots.transpose()) / total_weight);
  rest.diagonal().array() += 1;
  // Where the other rows say nothing of these, there is nothing to correct by.
  const std::optional<Matrix> lower = cholesky(std::move(rest));
  if (lower) {
    solve_cholesky(*lower, residuals);
  }
  return residuals;
}

}  // namespace

std::optional<RidgeFit> solve_ridge(const RidgeProblem& problem, double ridge, bool per_view) {
  Matrix shifted = evaluated(problem.system);
  shifted.diagonal().array() += ridge;
  const std::optional<Matrix> lower = cholesky(std::move(shifted));
  if (!lower) {
    return std::nullopt;
  }
  RidgeFit fit{.coefficients = problem.right};
  solve_cholesky(*lower, fit.coefficients);

  const Index rows = problem.targets.rows();
  std::vector<Range> unknowns;  // that each view multiplies
  Matrix solved = Matrix::Identity(rows, lower->rows());
  fit.held_out = {Matrix::Zero(rows, problem.right.cols())};
  for (const Matrix& view : problem.views) {
    unknowns.push_back({problem.dual || unknowns.empty() ? 0 : unknowns.back().end(), view.cols()});
    fit.held_out.push_back(
        product(view, fit.coefficients.middleRows(unknowns.back().first, view.cols())));
    fit.held_out.front() += fit.held_out.back();
    if (!problem.dual) {
      solved.middleCols(unknowns.back().first, view.cols()) = view;
    }
  }
  fit.held_out.resize(per_view ? fit.held_out.size() : 1);
  solve_right(*lower, Op::transpose, solved);
  Matrix inverse = per_view ? solved : Matrix();  // the rows times the system's inverse
  if (per_view) {
    solve_right(*lower, Op::plain, inverse);
  }

  for (const std::vector<Index>& unit : problem.units) {
    const Range own{unit.front(), std::ssize(unit)};
    const auto part = [&](auto& matrix) { return matrix.middleRows(own.first, own.count); };
    Matrix hat = outer_gram(part(solved));
    if (problem.dual) {
      hat = Matrix::Identity(own.count, own.count) - (ridge * hat);
    }
    const Matrix residuals =
        left_out_residuals(hat, problem.roots.segment(own.first, own.count), problem.total_weight,
                           part(problem.targets) - part(fit.held_out.front()));
    part(fit.held_out.front()) -= product(hat, residuals);
    for (std::size_t m = 0; per_view && m < problem.views.size(); ++m) {
      const auto columns = part(inverse).middleCols(unknowns[m].first, unknowns[m].count);
      part(fit.held_out[m + 1]) -= product(product_nt(part(problem.views[m]), columns), residuals);
    }
  }
  for (Matrix& scores : fit.held_out) {
    scores.array().colwise() /= problem.roots.array();
  }
  return fit;
}

}  // namespace viewfold
