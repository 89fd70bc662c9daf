#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "data/preprocess.hpp"
#include "linalg/factor.hpp"
#include "linalg/large.hpp"
#include "retrieval/aligned_rows.hpp"
#include "retrieval/view_map.hpp"
#include "viewfold/retrieval.hpp"

// The target's scores are regressed on the given ones, a component at a time, and its preprocessed
// columns on those scores. For plain CCA with every component, that is least squares.
//
// Least squares draws all rows towards the mean, and a cosine with the target's own rows is then
// ruled by their few largest directions. So for a model that compares by cosine, the variance left
// unexplained is put back along the target's weights P: a query e P^T has the product e . (z P)
// with an index row z, which is the model's own score.
namespace viewfold {
namespace {

/// The covariance of a linear view's scores. The loadings of complete columns hold it, up to a
/// factor for unit rows.
Matrix score_covariance(const Model& model, const ViewModel& view, const Matrix& with_columns) {
  if (known_share(model, view) < 1 && view.score_correlations.size() > 0) {
    return view.score_deviations.asDiagonal() * view.score_correlations *
           view.score_deviations.asDiagonal();
  }
  const Matrix products = product_tn(view.weights, with_columns);
  return products * (view.score_deviations.squaredNorm() / products.trace());
}

}  // namespace

double known_share(const Model& model, const ViewModel& view) {
  if (model.summary.missing.empty()) {
    return 1;
  }
  const Missing& own = model.summary.missing.at(&view - model.views.data());
  const double cells = static_cast<double>(model.summary.n_samples - own.rows) *
                       static_cast<double>(view.feature_count());
  return std::clamp(1 - (static_cast<double>(own.cells) / std::max(cells, 1.0)), 0.0, 1.0);
}

Matrix map_to_columns(const Model& model, const Views& given, const ViewModel& target,
                      bool by_cosine) {
  if (!target.is_linear()) {
    return target.decoder;
  }
  Vector deviations = Vector::Zero(target.component_count());
  double count = 0;
  for (std::size_t m = 0; m < given.size(); ++m) {
    if (!given[m].absent()) {
      deviations += (model.views[m].score_deviations - deviations) / ++count;
    }
  }
  // A fit in pieces describes its scores before they are scaled to length 1.
  const double length = model.unit_rows == UnitRows::views ? deviations.norm() : 1;
  const Eigen::ArrayXd correlations = model.summary.correlations.array();
  const Eigen::ArrayXd slopes = count * correlations / (1 + ((count - 1) * correlations.abs()));
  const Vector to_target_units =
      (deviations.array() > 0)
          .select(length * target.score_deviations.cwiseQuotient(deviations), 0);
  const double known = known_share(model, target);
  const Matrix with_columns = (known * target.deviations).asDiagonal() * target.loadings *
                              target.score_deviations.asDiagonal();
  const Matrix covariance = score_covariance(model, target, with_columns);
  Matrix map = slopes.matrix().asDiagonal() * regression(covariance, with_columns.transpose());
  if (by_cosine) {
    const auto variance = [&](const Matrix& of) {
      return product(covariance, of).cwiseProduct(of).sum();
    };
    constexpr double kEmphasis =
        1.5;  // of the weights; recall on text embeddings is flat around it
    const double total = known * target.deviations.squaredNorm();
    const Matrix along = target.weights.transpose();
    map += kEmphasis * std::sqrt(std::max(total - variance(map), 0.0) / variance(along)) * along;
    map *= std::sqrt(total / variance(map));
  }
  return to_target_units.asDiagonal() * map;
}

View covariates_of(const Views& matched, Range rows) {
  const View& any = *std::ranges::find_if_not(matched, &View::absent);
  View bare(Matrix(any.rows(), 0));
  bare.covariates = any.covariates;
  return bare.row_range(rows.first, rows.count);
}

Matrix predict_view(const Model& model, const Views& views, std::string_view target_name,
                    const Control& control) {
  const RunScope scope(control);
  const AlignedRows given(model, views);
  const ViewModel& target = view_named(model, target_name);
  if (std::ranges::any_of(
          model.views, [](const ViewModel& view) { return view.score_deviations.size() == 0; }) ||
      (!target.is_linear() && target.decoder.size() == 0) ||
      model.summary.correlations.size() != target.component_count()) {
    fail(
        "this model file is older than predict_view, and lacks what it needs; fit the model again");
  }
  const Matrix map =
      map_to_columns(model, given.views(), target, model.unit_rows == UnitRows::views);
  require_memory(8.0 * static_cast<double>(given.count()) * static_cast<double>(map.cols()),
                 fmt::format("the prediction of view '{}'", target.name));
  Matrix predicted = large_matrix(given.count(), map.cols());
  Stage stage("predict_view", given.count());
  parallel_ranges(given.count(), 1024, [&](Range rows) {
    auto out = predicted.middleRows(rows.first, rows.count);
    multiply<double>(given.embed(rows), Op::plain, map, Op::plain, out);
    undo_preprocessor(target.preprocessor, covariates_of(given.views(), rows), out);
    stage.advance(rows.count);
  });
  return predicted;
}

}  // namespace viewfold
