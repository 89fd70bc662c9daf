#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "data/preprocess.hpp"
#include "model/match.hpp"
#include "model/needed_columns.hpp"
#include "viewfold/interpret.hpp"

namespace viewfold {

std::vector<std::vector<Index>> selected_features(const ViewModel& view) {
  if (!view.is_linear() || view.weights.size() == 0) {
    fail("view '{}' has no weights on its columns; they need a linear projection", view.name);
  }
  std::vector<std::vector<Index>> selected(view.weights.cols());
  for (Index k = 0; k < view.weights.cols(); ++k) {
    for (Index col = 0; col < view.weights.rows(); ++col) {
      if (view.weights(col, k) != 0) {
        selected[k].push_back(col);
      }
    }
    std::ranges::stable_sort(selected[k], std::greater(),
                             [&](Index col) { return std::abs(view.weights(col, k)); });
  }
  return selected;
}

Matrix preprocessed_columns(const Model& model, const Views& views, std::size_t view,
                            const std::vector<Index>& columns) {
  const RunScope scope({});
  const ViewModel& fitted = model.views.at(view);
  const std::vector<Index> needed = needed_columns(model, fitted);
  const bool all_needed = std::ranges::all_of(
      columns, [&](Index col) { return std::ranges::binary_search(needed, col); });
  const View given =
      (all_needed ? model.match(views) : match_every_column(model, views, "this"))[view];
  if (given.absent()) {
    fail("view '{}' is absent", fitted.name);
  }
  const Preprocessor& own = fitted.preprocessor;
  Matrix values = after_step(own, given).take_columns(columns).to_dense();
  for (Index at = 0; at < values.cols(); ++at) {
    values.col(at) = (values.col(at).array() - own.mean(columns[at])) * own.scale(columns[at]);
  }
  return values;
}

std::string feature_name(const ViewModel& view, Index column) {
  return view.feature_names.empty() ? fmt::format("column {}", column + 1)
                                    : view.feature_names[column];
}

}  // namespace viewfold
