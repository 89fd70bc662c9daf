#include <algorithm>
#include <cmath>
#include <limits>

#include "permutation/statistics.hpp"
#include "spectral/row_space.hpp"
#include "spectral/shrinkage.hpp"
#include "training/principal_axes.hpp"

namespace viewfold {
namespace {

/// Orthonormal columns that span each view, turned so that column k of one correlates only with
/// column k of the other. The view of lower rank comes first.
struct CanonicalVariables {
  Matrix narrow;
  Matrix wide;
  Vector correlations;
};

CanonicalVariables canonical_variables(TrainingSet& data) {
  const RowSpace& space = RowSpace::of(data, {0});
  const auto whitened = [&](std::size_t m) {
    Matrix weights = Matrix::Identity(space.rank(m), space.rank(m));
    solve_left(constraint_factor(space.gram(m, m)), Op::transpose, weights);
    return space.project(m, weights);
  };
  const std::size_t first = space.rank(0) <= space.rank(1) ? 0 : 1;
  const Matrix narrow = whitened(first);
  const Matrix wide = whitened(1 - first);
  const Svd svd = thin_svd(product_tn(narrow, wide));
  // The wider view's other directions take part too, or the permuted views would span too little.
  Matrix completed = random_start(wide.cols(), wide.cols());
  completed.leftCols(narrow.cols()) = svd.right;
  return {product(narrow, svd.left), product(wide, orthonormal_columns(completed)),
          svd.values.cwiseMin(1)};
}

/// For each k, -log of Wilks' lambda between the two views without their first k columns, given
/// their products, and those of the narrow one with itself. Each lambda is the determinant of the
/// joint correlation matrix of the remaining columns, so with the columns in reverse order one
/// Cholesky factor holds them all.
Vector wilks_statistics(const Matrix& cross, const Matrix& own) {
  const Index pairs = cross.rows();
  // Eliminating the unpaired columns, which are never removed, leaves this among the narrow ones.
  const Matrix explained = outer_gram(cross.rightCols(cross.cols() - pairs));
  Matrix joint = Matrix::Identity(2 * pairs, 2 * pairs);
  for (Index row = 0; row < pairs; ++row) {
    const Index narrow = 2 * (pairs - 1 - row);
    for (Index col = 0; col < pairs; ++col) {
      const Index other = 2 * (pairs - 1 - col);
      joint(narrow, other) = own(row, col) - explained(row, col);
      joint(narrow, other + 1) = joint(other + 1, narrow) = cross(row, col);
    }
  }
  constexpr double kJitter = 1e-10;  // keeps a correlation of exactly 1 factorable
  joint.diagonal().array() += kJitter;
  const std::optional<Matrix> lower = cholesky(std::move(joint));
  const std::optional<Matrix> alone = cholesky(own.reverse());
  Vector statistics = Vector::Constant(pairs, std::numeric_limits<double>::infinity());
  double total = 0;
  for (Index at = 0; lower && alone && at < pairs; ++at) {
    total -= 2 * std::log((*lower)(2 * at, 2 * at) * (*lower)((2 * at) + 1, (2 * at) + 1) /
                          (*alone)(at, at));
    statistics(pairs - 1 - at) = total;
  }
  return statistics;
}

}  // namespace

PermutationTest wilks_test(TrainingSet& data, const Matrix& nuisance, const Shuffles& shuffles) {
  const CanonicalVariables variables = canonical_variables(data);
  const auto statistics = [&](const Matrix& narrow) {
    // The wide view is free of the nuisance, so taking that out changes only the narrow one's own.
    Matrix own = Matrix::Identity(narrow.cols(), narrow.cols());
    if (nuisance.cols() > 0) {
      own -= gram(product_tn(nuisance, narrow));
    }
    return wilks_statistics(product_tn(narrow, variables.wide), own);
  };
  return {variables.correlations, shuffles.p_values(statistics(variables.narrow), [&](Index draw) {
            return statistics(shuffles.of(variables.narrow, draw));
          })};
}

}  // namespace viewfold
