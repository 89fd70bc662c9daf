#include "linalg/large.hpp"

#include <sys/mman.h>

#include <memory>

namespace viewfold {

Matrix large_matrix(Index rows, Index cols) {
  Matrix matrix(rows, cols);
  constexpr std::size_t kPage = std::size_t{2} << 20;
  void* start = matrix.data();
  std::size_t bytes = matrix.size() * sizeof(double);
  if (std::align(kPage, kPage, start, bytes) != nullptr) {
    madvise(start, bytes - (bytes % kPage), MADV_HUGEPAGE);
  }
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
