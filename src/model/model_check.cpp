#include <algorithm>
#include <cmath>
#include <set>

#include "archive/file.hpp"
#include "archive/text.hpp"
#include "model/model_file.hpp"

namespace viewfold::archive {
namespace {

void require(bool holds, std::string_view otherwise) {
  if (!holds) {
    fail("{}", otherwise);
  }
}

bool has_shape(const Matrix& matrix, Index rows, Index cols) {
  return matrix.rows() == rows && matrix.cols() == cols;
}

void check_kernel(const ViewModel& view) {
  const bool has_basis = view.basis.size() > 0;
  require(!has_basis || view.basis.rows() == view.feature_count(), "basis needs a row per feature");
  require(view.landmarks.cols() == (has_basis ? view.basis.cols() : view.feature_count()),
          "landmarks have the wrong number of columns");
  require(view.bandwidth > 0, "bandwidth must be positive");
  require(view.offset.size() == view.landmarks.rows(), "offset needs a value per landmark");
  require(view.weights.rows() == view.landmarks.rows() && view.weights.cols() > 0,
          "weights need a row per landmark");
}

void check_view(const ViewModel& view, Index reference_rows) {
  const Index features = view.feature_count();
  require(features > 0 && view.scale.size() == features, "mean and scale need a value per feature");
  require(view.feature_names.empty() || std::ssize(view.feature_names) == features,
          "feature_names needs a name per feature");
  require(view.source_columns.empty() || (std::ssize(view.source_columns) == features &&
                                          std::ranges::min(view.source_columns) >= 0),
          "source_columns needs a position per feature");
  if (view.landmarks.size() > 0) {
    check_kernel(view);
  } else {
    require(view.basis.size() == 0 && view.offset.size() == 0, "basis and offset need landmarks");
    require(view.weights.size() == 0 || view.weights.rows() == features,
            "weights need a row per feature");
  }
  require(reference_rows == 0 ? view.reference.size() == 0
                              : has_shape(view.reference, reference_rows, view.component_count()),
          "reference needs a row per label and a column per component");
  require(view.loadings.size() == 0 || has_shape(view.loadings, features, view.component_count()),
          "loadings need a row per feature and a column per component");
  require(view.mean.allFinite() && view.scale.allFinite() && view.weights.allFinite() &&
              view.basis.allFinite() && view.landmarks.allFinite() && view.offset.allFinite() &&
              view.reference.allFinite() && view.loadings.allFinite() &&
              std::isfinite(view.bandwidth),
          "it holds NaN or infinity");
}

void check_labels(const Labels& labels) {
  std::vector<bool> used(labels.classes.size());
  for (const std::int32_t code : labels.codes) {
    require(code >= 0 && code < labels.class_count(), "a label's code is not a class");
    used[code] = true;
  }
  require(std::find(used.begin(), used.end(), false) == used.end(), "a class has no reference row");
  const Eigen::Map<const Vector> values(labels.values.data(), std::ssize(labels.values));
  require(!labels.numeric() || (values.size() == labels.class_count() && values.allFinite()),
          "numeric labels need a finite value per class");
}

}  // namespace

void check_model(const Model& model) {
  require(!model.views.empty(), "the model has no views");
  check_labels(model.reference_labels);
  std::set<std::string_view> names;
  for (const ViewModel& view : model.views) {
    within("view " + shown(view.name), [&] {
      require(view.name.empty() || names.insert(view.name).second, "two views have this name");
      check_view(view, model.reference_labels.size());
      require(model.fusion == Fusion::concat ||
                  view.component_count() == model.views.front().component_count(),
              "views that are summed need the same number of components");
    });
  }
  const Summary& summary = model.summary;
  require(summary.n_samples >= 0 && summary.evaluations >= 0, "a count in the summary is negative");
  require(summary.shrinkage.empty() || summary.shrinkage.size() == model.views.size(),
          "shrinkage needs a value per view");
}

}  // namespace viewfold::archive
