#pragma once

#include <functional>
#include <vector>

#include "viewfold/permutation_test.hpp"

namespace viewfold {

/// The permutations under which the rows are exchangeable.
class Shuffles {
 public:
  /// Refuses groups that allow none.
  Shuffles(Index rows, const Labels& groups, const PermutationTestOptions& options);

  /// The rows of `matrix` in the order of one draw. Each `draw` and `view` has its own.
  [[nodiscard]] Matrix of(const Matrix& matrix, Index draw, Index view = 0) const;

  /// Per statistic, the share of the draws, and of the data itself, that reach `observed`.
  [[nodiscard]] Vector p_values(const Vector& observed,
                                const std::function<Vector(Index draw)>& statistics) const;

 private:
  std::vector<std::vector<Index>> blocks_;  // with whole groups, by rising size
  PermutationTestOptions options_;
};

/// `matrix` less its projection on the orthonormal columns of `basis`.
Matrix without_span(Matrix matrix, const Matrix& basis);

}  // namespace viewfold
