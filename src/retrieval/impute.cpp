// GFA has a model of every value. Any other method's components are read as the factors of one view
// at a time, with what they leave of each column as its noise. A whole view is then predicted from
// the others, if the method aligns them.
#include <algorithm>
#include <cmath>
#include <map>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "data/presence.hpp"
#include "linalg/factor.hpp"
#include "model/factors.hpp"
#include "retrieval/aligned_rows.hpp"
#include "retrieval/view_map.hpp"
#include "viewfold/fit.hpp"

namespace viewfold {
namespace {

FactorView components_as_factors(const Model& model, const ViewModel& view) {
  constexpr double kNull = 1e-6;
  constexpr double kLeastNoise = 0.05;  // on the training rows, components explain too much
  const Eigenpairs pairs = all_eigenpairs(view.score_correlations);
  const Vector whitening = (pairs.values.array() > kNull).select(pairs.values.array().rsqrt(), 0);
  const double known = std::sqrt(known_share(model, view));
  const Vector deviations = known * view.deviations;
  const Matrix loadings = known * product(view.loadings, pairs.vectors) * whitening.asDiagonal();
  const Eigen::ArrayXd noise =
      deviations.array().square() * (1 - loadings.rowwise().squaredNorm().array()).max(kLeastNoise);
  return {.weights = deviations.asDiagonal() * loadings,
          .intercepts = Vector::Zero(view.feature_count()),
          .precisions = (noise > 0).select(noise.inverse(), 0),
          .uncertainty = Matrix::Zero(loadings.cols(), loadings.cols())};
}

/// Sets the rows of `z` that lack view m, a pattern of other views at a time.
void predict_absent(const Model& model, const Views& matched, std::size_t m, Matrix& z) {
  const Matrix presence = presence_of(matched);
  std::map<std::vector<bool>, std::vector<Index>> patterns;
  for (const Index row : matched[m].absent() ? index_run(0, z.rows()) : empty_rows({matched[m]})) {
    std::vector<bool> has;
    for (Index v = 0; v < std::ssize(matched); ++v) {
      has.push_back(presence.size() > 0 ? presence(row, v) > 0 : !matched[v].absent());
    }
    if (std::ranges::count(has, true) > 0) {
      patterns[has].push_back(row);
    }
  }
  for (const auto& [has, rows] : patterns) {
    Views given(matched.size());
    for (std::size_t v = 0; v < given.size(); ++v) {
      given[v] = has[v] ? matched[v].take_rows(rows) : View();
    }
    z(rows, Eigen::all) = product(AlignedRows(model, given).embed({0, std::ssize(rows)}),
                                  map_to_columns(model, given, model.views[m], false));
  }
}

Matrix by_components(const Model& model, const Views& matched, std::size_t m, Index rows) {
  const ViewModel& view = model.views[m];
  Matrix z = Matrix::Zero(rows, view.feature_count());
  if (!matched[m].absent() && view.score_correlations.size() > 0) {
    const ViewModel own{.preprocessor = view.preprocessor,
                        .factors = components_as_factors(model, view)};
    z = predictors(own.factors, posterior_factors({own}, {matched[m]}));
  }
  if (!method_info(model.method).yardstick && view.score_deviations.size() > 0) {
    predict_absent(model, matched, m, z);
  }
  return z;
}

}  // namespace

std::vector<Matrix> Model::impute(const Views& data, const Control& control) const {
  const RunScope scope(control);
  const Views matched = match(data);
  const Index rows = std::ranges::find_if_not(matched, &View::absent)->rows();
  const bool joint = views.front().factors.weights.size() > 0;
  const Matrix factors = joint ? posterior_factors(views, matched) : Matrix();
  std::vector<Matrix> completed;
  for (std::size_t m = 0; m < views.size(); ++m) {
    const ViewModel& view = views[m];
    require_memory(24 * static_cast<double>(rows) * static_cast<double>(view.feature_count()),
                   fmt::format("the completed view '{}'", view.name));
    Matrix& whole = completed.emplace_back(
        matched[m].absent() ? Matrix(Matrix::Constant(rows, view.feature_count(), std::nan("")))
                            : matched[m].to_dense());
    if (!matched[m].absent() && !missing_in(matched[m]).any()) {
      continue;
    }
    if (is_learned(view.preprocessor.step)) {
      fail(
          "the model takes view '{}' through {}, which cannot be undone; impute with gfa, or with "
          "another preprocess",
          view.name, kStepNames.at(static_cast<std::size_t>(view.preprocessor.step)));
    }
    Matrix estimate =
        joint ? predictors(view.factors, factors) : by_components(*this, matched, m, rows);
    if (view.factors.binary) {
      estimate = estimate.array().logistic();
    } else {
      undo_preprocessor(view.preprocessor, covariates_of(matched, {0, rows}), estimate);
    }
    // Nothing is known of a column that no training row had. It looks like one that was always 0.
    for (Index col = 0;
         !summary.missing.empty() && summary.missing[m].columns > 0 && col < whole.cols(); ++col) {
      if (view.preprocessor.scale(col) == 0 && view.preprocessor.mean(col) == 0) {
        estimate.col(col).setConstant(std::nan(""));
      }
    }
    whole = whole.array().isNaN().select(estimate, whole);
  }
  return completed;
}

}  // namespace viewfold
