#pragma once

#include "base/parallel.hpp"

// Touching a large matrix for the first time in 4 KiB pages can cost as much as a product that
// fills it.
namespace viewfold {

/// An unset matrix, on large pages where the system has them.
Matrix large_matrix(Index rows, Index cols);

/// Runs `task` on runs of rows that are long enough to be worth a thread.
void parallel_rows(Index rows, Index cols, const std::function<void(Range)>& task);

/// An entry-by-entry Eigen expression as such a matrix, filled on all threads.
template <class Expression>
Matrix evaluated(const Expression& expression) {
  Matrix out = large_matrix(expression.rows(), expression.cols());
  parallel_rows(out.rows(), out.cols(), [&](Range rows) {
    out.middleRows(rows.first, rows.count) = expression.middleRows(rows.first, rows.count);
  });
  return out;
}

Matrix zeros(Index rows, Index cols);

}  // namespace viewfold
