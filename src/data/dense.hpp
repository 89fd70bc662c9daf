#pragma once

#include <numeric>
#include <vector>

#include "viewfold/view.hpp"

namespace viewfold {

/// Calls `action` with the DenseData of a view that is dense, in whichever precision it has.
template <class Action>
auto with_dense(const View& view, Action action) {
  if (const auto* single = std::get_if<DenseData<float>>(&view.data())) {
    return action(*single);
  }
  return action(std::get<DenseData<double>>(view.data()));
}

/// Calls `action(column, value)` for each entry that the view stores in this row.
template <class Action>
void for_each_in_row(const View& view, Index row, Action action) {
  if (const SparseMatrix* matrix = view.sparse()) {
    for (std::int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; ++at) {
      action(Index{matrix->columns[at]}, matrix->values[at]);
    }
    return;
  }
  with_dense(view, [&](const auto& data) {
    for (Index col = 0; col < data.cols; ++col) {
      action(col, double{data(row, col)});
    }
  });
}

template <class T>
DenseData<T> dense_data(ConstBlockOf<T> matrix) {
  return {.values = matrix.data(),
          .rows = matrix.rows(),
          .cols = matrix.cols(),
          .row_stride = matrix.outerStride()};
}

/// first, first + 1, ..., first + count - 1
inline std::vector<Index> index_run(Index first, Index count) {
  std::vector<Index> run(count);
  std::iota(run.begin(), run.end(), first);
  return run;
}

/// 0, 1, ..., count - 1 without the given ones.
inline std::vector<Index> all_but(const std::vector<Index>& left_out, Index count) {
  std::vector<Index> kept = index_run(0, count);
  for (const Index row : left_out) {
    kept[row] = -1;
  }
  std::erase(kept, -1);
  return kept;
}

}  // namespace viewfold
