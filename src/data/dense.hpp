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

}  // namespace viewfold
