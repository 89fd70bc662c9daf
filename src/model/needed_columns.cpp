#include "model/needed_columns.hpp"

#include <cmath>

#include "data/dense.hpp"
#include "data/preprocess.hpp"

namespace viewfold {

std::vector<Index> weighted_rows(const Matrix& weights) {
  std::vector<Index> rows = index_run(0, weights.rows());
  std::erase_if(rows, [&](Index row) { return weights.row(row).isZero(0); });
  return rows;
}

std::vector<Index> needed_columns(const Model& model, const ViewModel& view) {
  const bool few = is_sparse(model) && view.is_linear() && view.weights.size() > 0 &&
                   !is_learned(view.preprocessor.step);
  return few ? weighted_rows(view.weights) : index_run(0, view.feature_count());
}

View in_fitted_places(const ViewModel& fitted, const std::vector<Index>& needed, const View& given,
                      const std::vector<Index>& found) {
  const View taken = given.take_columns(found);
  SparseMatrix matrix{.cols = fitted.feature_count()};
  const auto append = [&](Index col, double value) {
    matrix.columns.push_back(static_cast<std::int32_t>(col));
    matrix.values.push_back(value);
  };
  for (Index row = 0; row < given.rows(); ++row) {
    Index missing = 0;
    for_each_in_row(taken, row,
                    [&](Index /*col*/, double value) { missing += std::isnan(value) ? 1 : 0; });
    if (missing < taken.cols()) {
      for_each_in_row(taken, row, [&](Index col, double value) { append(needed[col], value); });
    }
    for (Index col = 0; missing == taken.cols() && col < matrix.cols; ++col) {
      append(col, std::nan(""));
    }
    matrix.starts.push_back(std::ssize(matrix.values));
  }
  View wide = given.named_like_this(std::move(matrix));
  wide.feature_names = fitted.feature_names;
  wide.source_columns.clear();
  wide.covariates = given.covariates;
  return wide;
}

}  // namespace viewfold
