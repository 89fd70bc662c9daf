// With R = L L^T the correlations of a view's standardised scores Y, the columns of Q = Y L^-T are
// the components' new parts, and are uncorrelated on the training rows. The regression of the view
// Z on them is B = Z^T Q / n, which the loadings hold. A component's share is the fall in the
// squared error of Z - Q B^T when its column joins the earlier ones.
#include <cmath>

#include "base/fail.hpp"
#include "data/column_stats.hpp"
#include "data/dense.hpp"
#include "data/holes.hpp"
#include "data/preprocess.hpp"
#include "linalg/factor.hpp"
#include "model/embed.hpp"
#include "model/match.hpp"
#include "viewfold/interpret.hpp"

namespace viewfold {
namespace {

struct ScoreRegression {
  Matrix lower;         // L
  Matrix coefficients;  // B

  explicit ScoreRegression(const ViewModel& view)
      : coefficients(view.deviations.asDiagonal() * view.loadings) {
    // A small ridge leaves nothing to a component that repeats earlier ones.
    for (double ridge = 1e-10; lower.size() == 0; ridge *= 100) {
      Matrix correlations = view.score_correlations;
      correlations.diagonal().array() += ridge;
      lower = cholesky(std::move(correlations)).value_or(Matrix());
    }
    solve_right(lower, Op::transpose, coefficients);
  }
};

bool describes_scores(const Model& model) {
  return model.views.front().score_correlations.size() > 0;
}

Vector held_out_ratios(const Model& model, std::size_t m, const View& given) {
  const ViewModel& view = model.views[m];
  const std::vector<Index> absent = Holes::of(given, view.name).absent;
  const ScaledView rows = preprocessed(
      view.preprocessor, absent.empty() ? given : given.take_rows(all_but(absent, given.rows())));
  const double total =
      rows.rows() < 2 ? 0 : ColumnStats::of(rows.source()).squares.dot(rows.scale().cwiseAbs2());
  if (total <= 0) {
    return Vector::Constant(view.component_count(), std::nan(""));
  }
  const ScoreRegression fitted(view);
  Matrix parts = Embedder(model, m, rows).embed(rows.all_rows());
  parts.rowwise() -= column_sums<double>(parts) / static_cast<double>(parts.rows());
  const auto deviations = view.score_deviations.array();
  parts *= Vector((deviations > 0).select(deviations.inverse(), 0)).asDiagonal();
  solve_right(fitted.lower, Op::transpose, parts);
  const Matrix with_columns = rows.back_projection(rows.all_rows(), parts);
  const Matrix overlaps = gram(parts).cwiseProduct(gram(fitted.coefficients));
  Vector falls = 2 * column_sums<double>(with_columns.cwiseProduct(fitted.coefficients));
  for (Index k = 0; k < falls.size(); ++k) {
    falls(k) -= overlaps(k, k) + (2 * overlaps.row(k).head(k).sum());
  }
  return falls / total;
}

}  // namespace

Matrix explained_variance_ratio(const Model& model) {
  const RunScope scope({});
  Matrix ratios(model.views.size(), model.views.front().score_correlations.cols());
  for (Index m = 0; describes_scores(model) && m < ratios.rows(); ++m) {
    const ViewModel& view = model.views[m];
    ratios.row(m) = column_sums<double>(ScoreRegression(view).coefficients.cwiseAbs2()) /
                    view.deviations.squaredNorm();
  }
  return ratios;
}

Matrix explained_variance_ratio(const Model& model, const Views& views, const Control& control) {
  const RunScope scope(control);
  if (!describes_scores(model)) {
    fail("{}", model.method == "raw" ? "raw has no components, so none explains any variance"
                                     : "this model file is older than the variance explained, and "
                                       "lacks what it needs; fit the model again");
  }
  const Views matched = match_every_column(model, views, "the variance explained");
  Matrix ratios(matched.size(), model.views.front().component_count());
  ratios.setConstant(std::nan(""));
  for (Index m = 0; m < ratios.rows(); ++m) {
    if (matched[m].absent()) {
      continue;
    }
    if (matched[m].rows() < 2) {
      fail("the variance explained needs at least two rows");
    }
    ratios.row(m) = held_out_ratios(model, m, matched[m]);
  }
  return ratios;
}

}  // namespace viewfold
