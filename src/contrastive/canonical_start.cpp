#include "contrastive/canonical_start.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/shrinkage.hpp"

namespace viewfold {

CanonicalStart canonical_start(const Matrix& gram, Index rows, const std::vector<Range>& columns,
                               const Components& components) {
  const auto n = static_cast<double>(rows);
  const auto scatter = [&](Index m) {
    return gram.block(columns[m].first, columns[m].first, columns[m].count, columns[m].count);
  };
  CanonicalStart start{.views = std::vector<CanonicalStart::Part>(columns.size())};
  std::vector<Matrix> factors(columns.size());
  parallel_for(std::ssize(columns), [&](Index m) {
    // The noise in a canonical correlation goes as sqrt(columns / rows). An estimate that is best
    // for the covariance itself shrinks far too little.
    const auto width = static_cast<double>(columns[m].count);
    Matrix shrunk = scatter(m);
    shrink(shrunk, std::clamp(std::sqrt(width / n) / 2, 0.01, 0.9), false, n, width,
           shrunk.trace());
    factors[m] = constraint_factor(shrunk);
    const Matrix inverse = inverse_positive(std::move(shrunk));
    start.views[m].preconditioner = (n * inverse).cast<float>();
    start.views[m].freedom = inverse.cwiseProduct(scatter(m)).sum();
  });

  const Eigenpairs pairs = canonical_pairs(gram, columns, factors, components.count());
  constexpr double kNullCorrelation = 1e-5;
  const Index shared = (pairs.values.array() > kNullCorrelation).count();
  if (shared == 0) {
    fail("the views are uncorrelated, so solver=stochastic has no start; use solver=anchored");
  }
  const Index count = components.asked.value_or(shared);
  parallel_for(std::ssize(columns), [&](Index m) {
    const Matrix weights = pairs.vectors.block(columns[m].first, 0, columns[m].count, count) *
                           pairs.values.head(count).cwiseMax(0).asDiagonal();
    const double squares = product(scatter(m), weights).cwiseProduct(weights).sum();
    start.views[m].weights = (weights * (squares > 0 ? std::sqrt(n / squares) : 0)).cast<float>();
  });
  return start;
}

}  // namespace viewfold
