#include "viewfold/permutation_test.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "fit/checks.hpp"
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
  if (space.width() > data.rows() - 1) {
    fail(
        "the views have ranks {} and {}, and {} rows leave room for only {}, so some correlations "
        "are 1 whatever the data; reduce the views with the pca option",
        space.rank(0), space.rank(1), data.rows(), data.rows() - 1);
  }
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
/// their correlation matrix. Each lambda is the determinant of the joint correlation matrix of the
/// remaining columns, so with the columns in reverse order one Cholesky factor holds them all.
Vector wilks_statistics(const Matrix& cross) {
  const Index pairs = cross.rows();
  // Eliminating the unpaired columns, which are never removed, leaves this among the narrow ones.
  const Matrix explained = outer_gram(cross.rightCols(cross.cols() - pairs));
  Matrix joint = Matrix::Identity(2 * pairs, 2 * pairs);
  for (Index row = 0; row < pairs; ++row) {
    const Index narrow = 2 * (pairs - 1 - row);
    for (Index col = 0; col < pairs; ++col) {
      const Index other = 2 * (pairs - 1 - col);
      joint(narrow, other) -= explained(row, col);
      joint(narrow, other + 1) = joint(other + 1, narrow) = cross(row, col);
    }
  }
  constexpr double kJitter = 1e-10;  // keeps a correlation of exactly 1 factorable
  joint.diagonal().array() += kJitter;
  const std::optional<Matrix> lower = cholesky(std::move(joint));
  Vector statistics = Vector::Constant(pairs, std::numeric_limits<double>::infinity());
  double total = 0;
  for (Index at = 0; lower && at < pairs; ++at) {
    total -= 2 * std::log((*lower)(2 * at, 2 * at) * (*lower)((2 * at) + 1, (2 * at) + 1));
    statistics(pairs - 1 - at) = total;
  }
  return statistics;
}

Vector count_exceedances(const CanonicalVariables& variables,
                         const PermutationTestOptions& options) {
  constexpr double kTie = 1e-9;
  const Vector observed =
      wilks_statistics(product_tn(variables.narrow, variables.wide)).array() - kTie;
  Stage stage("permutations", options.permutations);
  return parallel_fold<Vector>(
      options.permutations, 32, Vector::Zero(observed.size()),
      [&](Vector& counts, Index index) {
        const std::vector<Index> order =
            Random(options.seed, index).permutation(variables.narrow.rows());
        Matrix shuffled(variables.narrow.rows(), variables.narrow.cols());
        for (Index row = 0; row < shuffled.rows(); ++row) {
          shuffled.row(row) = variables.narrow.row(order[row]);
        }
        const Vector statistics = wilks_statistics(product_tn(shuffled, variables.wide));
        counts.array() += (statistics.array() >= observed.array()).cast<double>();
        stage.advance();
      },
      [](Vector& total, const Vector& part) { total += part; });
}

}  // namespace

PermutationTest permutation_test(const Dataset& rows, const PermutationTestOptions& options,
                                 const Control& control) {
  const RunScope scope(control);
  if (options.permutations < 1 || options.pca.value_or(1) < 1) {
    fail("the numbers of permutations and of pca components must be at least 1");
  }
  check_shapes(rows);
  TrainingSet data(rows.views, {}, {options.scale});
  check_suits({.name = "the permutation test", .two_views_only = true}, data);
  if (options.pca) {
    data = *reduce_by_pca(data, *options.pca).data;
  }
  const CanonicalVariables variables = canonical_variables(data);
  Vector p_values = (count_exceedances(variables, options).array() + 1) /
                    static_cast<double>(options.permutations + 1);
  for (Index k = 1; k < p_values.size(); ++k) {
    p_values(k) = std::max(p_values(k), p_values(k - 1));
  }
  return {variables.correlations, std::move(p_values)};
}

}  // namespace viewfold
