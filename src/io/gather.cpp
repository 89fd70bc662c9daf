#include "io/gather.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "data/dense.hpp"

namespace viewfold::io {
namespace {

template <class T>
View spread_dense(const DenseData<T>& data, const std::vector<Index>& places, Index total) {
  MatrixOf<T> spread = MatrixOf<T>::Constant(total, data.cols, NAN);
  for (Index row = 0; row < data.rows; ++row) {
    for (Index col = 0; col < data.cols; ++col) {
      spread(places[row], col) = data(row, col);
    }
  }
  return spread;
}

View spread_sparse(const SparseMatrix& data, const std::vector<Index>& places, Index total) {
  SparseMatrix spread{.cols = data.cols};
  Index row = 0;
  for (Index place = 0; place < total; ++place) {
    if (row < data.rows() && places[row] == place) {
      for (std::int64_t at = data.starts[row]; at < data.starts[row + 1]; ++at) {
        spread.columns.push_back(data.columns[at]);
        spread.values.push_back(data.values[at]);
      }
      ++row;
    } else {
      for (std::int32_t col = 0; col < data.cols; ++col) {
        spread.columns.push_back(col);
        spread.values.push_back(NAN);
      }
    }
    spread.starts.push_back(std::ssize(spread.values));
  }
  return spread;
}

}  // namespace

View keep_columns(const View& view, const std::vector<Index>& chosen) {
  const Index count = std::ssize(chosen);
  const bool adjacent = chosen == index_run(chosen.front(), count);
  if (adjacent && count == view.cols()) {
    return view;
  }
  if (view.is_sparse() || !adjacent) {
    return view.take_columns(chosen);
  }
  View kept = view.transposed().row_range(chosen.front(), count).transposed();
  if (!view.feature_names.empty()) {
    const auto first = view.feature_names.begin() + chosen.front();
    kept.feature_names.assign(first, first + count);
  }
  return kept;
}

View spread_rows(const View& view, const std::vector<Index>& places, Index total) {
  const Index stored = view.is_sparse() ? 3 * (total - view.rows()) : total;
  require_memory(8.0 * static_cast<double>(stored) * static_cast<double>(view.cols()),
                 "a view with a row for every sample");
  View spread =
      view.is_sparse()
          ? spread_sparse(*view.sparse(), places, total)
          : with_dense(view, [&](const auto& data) { return spread_dense(data, places, total); });
  spread.name = view.name;
  spread.feature_names = view.feature_names;
  return spread;
}

}  // namespace viewfold::io
