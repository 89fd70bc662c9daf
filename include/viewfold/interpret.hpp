#pragma once

#include <string>
#include <vector>

#include "viewfold/fit.hpp"

// What a model says about the features, and how far to trust it. See docs/interpreting.md.
namespace viewfold {

/// Per component, the columns with a weight other than 0, from the largest weight down. Throws
/// InputError for a view that is not projected linearly.
std::vector<std::vector<Index>> selected_features(const ViewModel& view);

/// Per view and component, the share of the preprocessed view's variance that its scores explain
/// beyond the earlier components', on the training rows. Empty for raw and for older model files.
Matrix explained_variance_ratio(const Model& model);

/// The same on other rows, by the regression of the training rows, so it can be negative. A view
/// that is absent gets NaN. Every column is needed, even by a sparse model.
Matrix explained_variance_ratio(const Model& model, const Views& views,
                                const Control& control = {});

/// Some columns of one of the model's views, after its preprocessing. A missing value is NaN.
/// Throws InputError if `views` lacks that view, or a column that a sparse model did not select.
Matrix preprocessed_columns(const Model& model, const Views& views, std::size_t view,
                            const std::vector<Index>& columns);

struct BootstrapOptions {
  Index resamples = 1000;  ///< at least 20
  double level = 0.95;     ///< of the intervals; between 0 and 1
  /// How many leading components to follow. Empty is all of them.
  std::optional<Index> n_components;
  Index seed = 0;  ///< of the resampling
  /// If set, it refuses to start on resamples that would take longer, going by one fit.
  std::optional<double> max_seconds;
};

/// The ends are NaN for a component that fewer than half of the resamples have.
struct Intervals {
  Matrix estimate;  ///< a column per component
  Matrix lower;     ///< likewise
  Matrix upper;     ///< likewise
};

/// Each matrix has a row per feature.
struct ViewBootstrap {
  Intervals weights;     ///< the estimate is the fit on all the rows
  Intervals loadings;    ///< likewise
  Matrix frequency;      ///< the share of the resamples that give the feature a weight
  Vector any_frequency;  ///< the same, in any component
};

struct Bootstrap {
  std::vector<ViewBootstrap> views;  ///< in the model's order
  /// One row. The estimate is the correlation of the views' scores on the rows that the resamples
  /// left out, since on a fit's own rows even noise correlates. Empty for a single view or GFA.
  Intervals correlations;
  Index resamples = 0;  ///< that could be fitted
  double level = 0;     ///< as asked
};

/// Fits the model's method and options again on rows drawn with replacement from `data`, or on
/// whole groups if it has any. Each fit's components are put in the order and sign of the model's.
/// Throws InputError unless the model is linear.
Bootstrap bootstrap(const Model& model, const Dataset& data, const BootstrapOptions& options = {},
                    const Control& control = {});

/// A line for each view, component and feature. Components count from 1.
std::string to_csv(const Model& model, const Bootstrap& found);

/// The correlations, and the `top` features of the first components.
std::string to_markdown(const Model& model, const Bootstrap& found, Index top = 10);

/// The column's name, or else "column 3", counting from 1.
std::string feature_name(const ViewModel& view, Index column);

}  // namespace viewfold
