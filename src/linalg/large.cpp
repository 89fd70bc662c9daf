#include "linalg/large.hpp"

#include "base/fail.hpp"
#include "base/system.hpp"

namespace viewfold {

Matrix large_matrix(Index rows, Index cols) {
  constexpr Index kWorthChecking = Index{1} << 22;
  if (rows * cols >= kWorthChecking) {
    require_memory(8.0 * static_cast<double>(rows * cols),
                   fmt::format("a matrix of {} x {}", rows, cols));
  }
  Matrix matrix(rows, cols);
  advise_huge_pages(matrix.data(), matrix.size() * sizeof(double));
  return matrix;
}

void parallel_rows(Index rows, Index cols, const std::function<void(Range)>& task) {
  constexpr Index kNumbersPerTask = Index{1} << 17;
  if (rows * cols <= kNumbersPerTask) {
    task({0, rows});
  } else {
    parallel_ranges(rows, kNumbersPerTask / cols, task);
  }
}

Matrix zeros(Index rows, Index cols) { return evaluated(Matrix::Zero(rows, cols)); }

}  // namespace viewfold
