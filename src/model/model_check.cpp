#include <algorithm>
#include <cmath>
#include <set>

#include "archive/file.hpp"
#include "archive/text.hpp"
#include "model/model_file.hpp"
#include "model/needed_columns.hpp"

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

void check_covariates(const Preprocessor& own) {
  Index regressors = 0;
  for (const CovariateCoding& coding : own.covariates) {
    const std::vector<double>& knots = coding.knots;
    require(
        (knots.empty() || (knots.size() > 1 && coding.levels.empty())) &&
            std::ranges::adjacent_find(knots, std::greater_equal()) == knots.end() &&
            coding.means.size() == std::max({coding.levels.size(), knots.size(), std::size_t{1}}),
        "a covariate needs levels or rising knots, and a mean per regressor");
    regressors += std::ssize(coding.means);
  }
  require(has_shape(own.effects, regressors, regressors > 0 ? own.mean.size() : 0) &&
              own.effects.allFinite(),
          "effects need a finite row per regressor");
}

void check_factors(const ViewModel& view, bool expected) {
  const FactorView& own = view.factors;
  const Index features = expected ? view.feature_count() : 0;
  const Index count = expected ? view.component_count() : 0;
  require(has_shape(own.weights, features, count) && has_shape(own.uncertainty, count, count) &&
              own.intercepts.size() == features && own.precisions.size() == features,
          "the factors' arrays need a row per feature, in every view or in none");
  require(own.weights.allFinite() && own.uncertainty.allFinite() && own.intercepts.allFinite() &&
              own.precisions.allFinite() && (own.precisions.array() >= 0).all(),
          "the factors hold a number out of range");
}

void check_preprocessor(const Preprocessor& own) {
  check_covariates(own);
  require(own.mean.size() > 0 && own.scale.size() == own.mean.size(),
          "mean and scale need a value per feature");
  require(own.idf.size() == (own.step >= Step::tfidf ? own.mean.size() : 0),
          "idf needs a value per feature, and tf-idf");
  require(own.step != Step::clr || own.pseudocount > 0, "clr needs a positive pseudocount");
  require(own.mean.allFinite() && own.scale.allFinite() && own.idf.allFinite(),
          "it holds NaN or infinity");
}

void check_score_correlations(const ViewModel& view) {
  const Matrix& correlations = view.score_correlations;
  require(has_shape(correlations, view.component_count(), view.component_count()) &&
              view.score_deviations.size() > 0 && view.loadings.size() > 0,
          "score_correlations need a row and a column per component, with deviations and loadings");
  require((correlations.array().abs() <= 1).all(), "score_correlations must be from -1 to 1");
}

void check_view(const ViewModel& view, Index reference_rows) {
  const Index features = view.feature_count();
  check_preprocessor(view.preprocessor);
  require(view.feature_names.empty() || std::ssize(view.feature_names) == features,
          "feature_names needs a name per feature");
  require(view.source_columns.empty() || (std::ssize(view.source_columns) == features &&
                                          std::ranges::min(view.source_columns) >= 0),
          "source_columns needs a position per feature");
  if (view.landmarks.size() > 0) {
    check_kernel(view);
    require(view.frequencies.size() == 0, "frequencies cannot go with landmarks");
  } else if (view.frequencies.size() > 0) {
    require(view.frequencies.rows() == features && view.weights.cols() > 0 &&
                view.weights.rows() == 2 * view.frequencies.cols(),
            "frequencies need a row per feature, and weights two rows per frequency");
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
  require(
      view.score_deviations.size() == 0 ||
          (view.score_deviations.size() == view.component_count() &&
           view.deviations.size() == features &&
           (view.landmarks.size() == 0
                ? view.loadings.size() > 0 && view.weights.size() > 0
                : has_shape(view.decoder, view.component_count(), features))),
      "score_deviations need a value per component, with deviations, and loadings or a decoder");
  require(view.deviations.allFinite() && view.score_deviations.allFinite() &&
              view.decoder.allFinite() && view.frequencies.allFinite() &&
              view.weights.allFinite() && view.basis.allFinite() && view.landmarks.allFinite() &&
              view.offset.allFinite() && view.reference.allFinite() && view.loadings.allFinite() &&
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

void check_linear_head(const LinearHead& head, Index inputs, Index outputs) {
  require(head.weights.size() == 0 ? inputs == outputs : has_shape(head.weights, inputs, outputs),
          "a head's weights need a row per component and a column per output");
  require(head.bias.size() == outputs, "a head's bias needs a value per output");
  require(head.weights.allFinite() && head.bias.allFinite() && std::isfinite(head.gain),
          "a head holds NaN or infinity");
}

void check_head(const Model& model) {
  const Head& head = model.head;
  const Index outputs = head.baseline.size();
  check_labels(head.classes);
  require(outputs == (head.classes.empty() ? std::max<Index>(head.levels.size() - 1, 1)
                                           : head.classes.class_count()) &&
              head.levels.size() != 1,
          "the head's baseline needs a value per class, or per gap between its levels");
  require(head.baseline.allFinite() && head.levels.allFinite() && head.redundancy >= 0 &&
              head.redundancy <= 1,
          "the head holds a number out of range");
  require(head.views.size() == (model.views.size() > 1 ? model.views.size() : 0),
          "the head needs a part for each view");
  require(head.shares.size() == 0 || (head.shares.size() == std::ssize(head.views) &&
                                      head.shares.allFinite() && head.shares.minCoeff() >= 0),
          "the head's shares need a value per view");
  Index fused = 0;
  for (std::size_t m = 0; m < model.views.size(); ++m) {
    const Index width = model.views[m].component_count();
    fused = width + (model.fusion == Fusion::concat ? fused : 0);
    if (!head.views.empty()) {
      check_linear_head(head.views[m], width, outputs);
    }
  }
  require(head.fused.weights.size() > 0 || model.fusion == Fusion::sum,
          "a head on joined views needs weights");
  check_linear_head(head.fused, fused, outputs);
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
      const Index factors = model.views.front().factors.weights.cols();
      check_factors(view, factors > 0);
      require(view.factors.weights.cols() == factors, "all views need the same factors");
      require(!is_sparse(model) || (view.is_linear() && view.weights.size() > 0),
              "n_features needs weights on the columns");
      if (view.score_correlations.size() > 0) {
        check_score_correlations(view);
      }
      require(view.score_correlations.size() == model.views.front().score_correlations.size(),
              "all views need score_correlations of one size, or none");
      require(model.fusion == Fusion::concat ||
                  view.component_count() == model.views.front().component_count(),
              "views that are summed need the same number of components");
    });
  }
  if (!model.head.empty()) {
    check_head(model);
  }
  const Summary& summary = model.summary;
  require(summary.n_samples >= 0 && summary.evaluations >= 0, "a count in the summary is negative");
  require(summary.missing.empty() || summary.missing.size() == model.views.size(),
          "missing needs an entry per view");
  require(summary.shrinkage.empty() || summary.shrinkage.size() == model.views.size(),
          "shrinkage needs a value per view");
  require(
      summary.view_weights.size() == 0 || summary.view_weights.size() == std::ssize(model.views),
      "view_weights needs a value per view");
}

}  // namespace viewfold::archive
