#pragma once

#include <string_view>

#include "viewfold/fit.hpp"

// Correlations on the training rows flatter: wide views of pure noise reach 0.99. These do not.
namespace viewfold {

/// Per component, the Pearson correlation of two views' scores on these rows, averaged over the
/// pairs of views that are present.
Vector correlations(const Model& model, const Views& views, const Control& control = {});

/// The same by cross-validation, which fits the method again on up to five folds that keep groups
/// whole. Large data is sampled. Throws InputError if there are too few rows.
Vector held_out_correlations(const Dataset& data, std::string_view method,
                             const Settings& settings = {}, const Control& control = {});

/// Whether the views that are present have the training rows' number and means.
bool is_training_set(const Model& model, const Views& views);

}  // namespace viewfold
