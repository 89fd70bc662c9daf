#pragma once

#include <vector>

#include "viewfold/model.hpp"

// A sparse model reads only the columns that it selected.
namespace viewfold {

inline bool is_sparse(const Model& model) { return model.settings.contains("n_features"); }

/// The rows that are not all zero.
std::vector<Index> weighted_rows(const Matrix& weights);

/// The columns that new rows of this view must have, rising. That is all of them unless the model
/// is sparse and its step treats each column alone.
std::vector<Index> needed_columns(const Model& model, const ViewModel& view);

/// A sparse view of the fitted width that holds only the `needed` columns, which `given` has at
/// `found`. A row that has no value in any of them lacks the view.
View in_fitted_places(const ViewModel& fitted, const std::vector<Index>& needed, const View& given,
                      const std::vector<Index>& found);

}  // namespace viewfold
