// With R = L L^T the correlations of a view's standardised scores Y, the columns of Q = Y L^-T are
// the components' new parts, and are uncorrelated on the training rows. The regression of the view
// Z on them is B = Z^T Q / n, which the loadings hold. A component's share is the fall in the
// squared error of Z - Q B^T when its column joins the earlier ones.
//
// GFA has weights of its own, which are 0 where a view has no part in a factor, while a regression
// on many factors would explain much by chance. So there Q is Y, and B is those weights.
#include <cmath>

#include "base/fail.hpp"
#include "data/column_stats.hpp"
#include "data/dense.hpp"
#include "data/holes.hpp"
#include "data/preprocess.hpp"
#include "linalg/factor.hpp"
#include "model/factors.hpp"
#include "model/match.hpp"
#include "viewfold/interpret.hpp"

namespace viewfold {
namespace {

/// Those of a binary view are on the log odds.
bool has_own_weights(const ViewModel& view) {
  return view.factors.weights.size() > 0 && !view.factors.binary;
}

struct ScoreRegression {
  Matrix lower;         // L
  Matrix coefficients;  // B

  explicit ScoreRegression(const ViewModel& view)
      : coefficients(view.deviations.asDiagonal() * view.loadings) {
    if (has_own_weights(view)) {
      lower.setIdentity(coefficients.cols(), coefficients.cols());
      coefficients = view.factors.weights * view.score_deviations.asDiagonal();
      return;
    }
    // A small ridge leaves nothing to a component that repeats earlier ones.
    for (double ridge = 1e-10; lower.size() == 0; ridge *= 100) {
      Matrix correlations = view.score_correlations;
      correlations.diagonal().array() += ridge;
      lower = cholesky(std::move(correlations)).value_or(Matrix());
    }
    solve_right(lower, Op::transpose, coefficients);
  }

  /// Per component, from Z^T Q and Q^T Q.
  [[nodiscard]] Vector falls(const Matrix& with_columns, const Matrix& squares) const {
    const Matrix overlaps = squares.cwiseProduct(gram(coefficients));
    Vector all = 2 * column_sums<double>(with_columns.cwiseProduct(coefficients));
    for (Index k = 0; k < all.size(); ++k) {
      all(k) -= overlaps(k, k) + (2 * overlaps.row(k).head(k).sum());
    }
    return all;
  }
};

Vector training_ratios(const ViewModel& view) {
  const ScoreRegression fitted(view);
  const Vector falls =
      has_own_weights(view)
          ? fitted.falls(view.deviations.asDiagonal() * view.loadings, view.score_correlations)
          : Vector(column_sums<double>(fitted.coefficients.cwiseAbs2()));
  return falls / view.deviations.squaredNorm();
}

bool describes_scores(const Model& model) {
  return model.views.front().score_correlations.size() > 0;
}

/// What the predictions of missing cells add to the squared error, a component at a time.
Vector errors_in_holes(const View& view, const Matrix& parts, const Matrix& coefficients) {
  Vector errors = Vector::Zero(parts.cols());
  for (Index row = 0; row < view.rows(); ++row) {
    for_each_in_row(view, row, [&](Index col, double value) {
      double earlier = 0;
      for (Index k = 0; std::isnan(value) && k < parts.cols(); ++k) {
        const double own = parts(row, k) * coefficients(col, k);
        errors(k) += own * (own + (2 * earlier));
        earlier += own;
      }
    });
  }
  return errors;
}

Vector held_out_ratios(const ViewModel& view, const View& given, const Matrix& scores) {
  const Preprocessor& own = view.preprocessor;
  View stepped = after_step(own, given);
  const Holes holes = Holes::of(stepped, view.name);
  const std::vector<Index> present = all_but(holes.absent, given.rows());
  if (!holes.absent.empty()) {
    stepped = stepped.take_rows(present);
  }
  const ScaledView rows(holes.missing.cells > 0 ? filled(stepped, holes.means) : stepped, own.mean,
                        own.scale);
  const double total =
      rows.rows() < 2 ? 0 : ColumnStats::of(rows.source()).squares.dot(rows.scale().cwiseAbs2());
  if (total <= 0) {
    return Vector::Constant(view.component_count(), std::nan(""));
  }
  const ScoreRegression fitted(view);
  Matrix parts = scores(present, Eigen::all);
  parts.rowwise() -= column_sums<double>(parts) / static_cast<double>(parts.rows());
  const auto deviations = view.score_deviations.array();
  parts *= Vector((deviations > 0).select(deviations.inverse(), 0)).asDiagonal();
  solve_right(fitted.lower, Op::transpose, parts);
  Vector falls = fitted.falls(rows.back_projection(rows.all_rows(), parts), gram(parts));
  if (holes.missing.cells > 0) {
    falls += errors_in_holes(stepped, parts, fitted.coefficients);
  }
  return falls / total;
}

}  // namespace

Matrix explained_variance_ratio(const Model& model) {
  const RunScope scope({});
  Matrix ratios(model.views.size(), model.views.front().score_correlations.cols());
  for (Index m = 0; describes_scores(model) && m < ratios.rows(); ++m) {
    ratios.row(m) = training_ratios(model.views[m]);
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
  const bool joint = model.views.front().factors.weights.size() > 0;
  const std::vector<Matrix> scores =
      joint ? std::vector{posterior_factors(model.views, matched)} : model.transform_views(matched);
  for (Index m = 0; m < ratios.rows(); ++m) {
    if (matched[m].absent()) {
      continue;
    }
    if (matched[m].rows() < 2) {
      fail("the variance explained needs at least two rows");
    }
    ratios.row(m) = held_out_ratios(model.views[m], matched[m], scores[joint ? 0 : m]);
  }
  return ratios;
}

}  // namespace viewfold
