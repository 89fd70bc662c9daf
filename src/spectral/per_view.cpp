#include "spectral/per_view.hpp"

#include <algorithm>
#include <cmath>

#include "data/dense.hpp"
#include "linalg/factor.hpp"
#include "spectral/shrinkage.hpp"

namespace viewfold {

RidgeMap::RidgeMap(const RowSpace& space, const PerView& shrinkage) : space_(&space) {
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    factors_.push_back(space.gram(m, m));
  }
  shrinkage_ = shrink_constraints(space, factors_, shrinkage);
  parallel_for(std::ssize(factors_),
               [&](Index m) { factors_[m] = constraint_factor(std::move(factors_[m])); });
}

Matrix RidgeMap::operator()(std::size_t m, ConstBlock targets) const {
  Matrix weights = space_->back_project(m, targets);
  solve_cholesky(factors_[m], weights);
  return weights;
}

Solution RidgeMap::solution(ConstBlock targets) const {
  Matrix directions(space_->width(), targets.cols());
  for (std::size_t m = 0; m < space_->view_count(); ++m) {
    directions.middleRows(space_->columns(m).first, space_->rank(m)) =
        (*this)(m, targets) * std::sqrt(space_->rows());
  }
  Solution solution = space_->solution(directions);
  solution.summary.shrinkage = shrinkage_;
  return solution;
}

Matrix aligned_directions(const RowSpace& space, const std::vector<Matrix>& directions) {
  const Index count = directions.front().cols();
  Matrix separate = Matrix::Zero(space.width(), count * std::ssize(directions));
  for (Index m = 0; m < std::ssize(directions); ++m) {
    separate.block(space.columns(m).first, m * count, space.rank(m), count) = directions[m];
  }
  const Eigenpairs joint = leading_eigenpairs(congruent(space.gram(), separate), count);
  Matrix stacked(space.width(), count);
  for (Index m = 0; m < std::ssize(directions); ++m) {
    stacked.middleRows(space.columns(m).first, space.rank(m)) = product(
        directions[m],
        polar_factor(joint.vectors.middleRows(m * count, count) * joint.values.asDiagonal()));
  }
  return stacked;
}

std::vector<Index> turn_order(const RowSpace& space) {
  std::vector<double> sizes;
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    sizes.push_back(space.block(space.gram(), m, m).squaredNorm());
  }
  std::vector<Index> order = index_run(0, std::ssize(sizes));
  std::ranges::stable_sort(order, {}, [&](Index m) { return sizes[m]; });
  return order;
}

Components within_each_view(const RowSpace& space, Components components) {
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    components = components.within(space.rank(m), "the smallest rank of the views");
  }
  return components;
}

}  // namespace viewfold
