#include "fit/loadings.hpp"

#include <cmath>

#include "data/dense.hpp"
#include "linalg/factor.hpp"

namespace viewfold {
namespace {

Matrix within_one(const Matrix& correlations) { return correlations.cwiseMin(1).cwiseMax(-1); }

/// Per column of the view and of `scores`, the share of the latter's sum of squares that lies in
/// the rows with a value, about their own mean.
Matrix known_shares(const View& view, const Holes& holes, const Matrix& scores) {
  Matrix sums = Matrix::Zero(view.cols(), scores.cols());
  Matrix lost = sums;
  for (const Index row : all_but(holes.absent, view.rows())) {
    for_each_in_row(view, row, [&](Index col, double value) {
      if (std::isnan(value)) {
        sums.row(col) += scores.row(row);
        lost.row(col) += scores.row(row).cwiseAbs2();
      }
    });
  }
  lost += holes.counts.cwiseMax(1).cwiseInverse().asDiagonal() * sums.cwiseAbs2();
  const Vector units = inverse_lengths(scores.colwise().squaredNorm());
  return 1 - (lost * units.cwiseAbs2().asDiagonal()).array();
}

}  // namespace

Vector inverse_lengths(const Vector& squares) {
  return (squares.array() > 0).select(squares.array().rsqrt(), 0);
}

void set_loadings(ViewModel& view, TrainingSet& data, std::size_t m, const Matrix& with_columns,
                  const Matrix& squares) {
  const auto present = static_cast<double>(data.rows() - data.holes(m).missing.rows);
  const Vector columns = data.column_squares(m);
  const Vector units = inverse_lengths(squares.diagonal());
  view.deviations = (columns / present).cwiseSqrt();
  view.score_deviations = (squares.diagonal().cwiseMax(0) / present).cwiseSqrt();
  view.loadings =
      within_one(inverse_lengths(columns).asDiagonal() * with_columns * units.asDiagonal());
  view.score_correlations = within_one(units.asDiagonal() * squares * units.asDiagonal());
}

Matrix centred_scores(Matrix scores, TrainingSet& data, std::size_t m) {
  const std::vector<Index>& absent = data.holes(m).absent;
  scores(absent, Eigen::all).setZero();
  scores.rowwise() -=
      column_sums<double>(scores) / static_cast<double>(scores.rows() - std::ssize(absent));
  scores(absent, Eigen::all).setZero();
  return scores;
}

// The correction is made on the nearest uncorrelated scores, and no column may be explained more
// than whole. So the loadings stay consistent with the scores' correlations, however near to
// singular those are. For uncorrelated scores the result is the correlation on the known rows.
void leave_out_holes(ViewModel& view, TrainingSet& data, std::size_t m, const Matrix& scores) {
  constexpr double kNull = 1e-6;
  constexpr double kLeastShare = 0.25;  // or a column of three values would head every list
  const Holes& holes = data.holes(m);
  const Eigenpairs pairs = all_eigenpairs(view.score_correlations);
  const Vector values = (pairs.values.array() > kNull).select(pairs.values, 0);
  const auto with_values = [&](const Vector& own) {
    return product_nt(Matrix(pairs.vectors * own.asDiagonal()), pairs.vectors);
  };
  const Matrix whitening = with_values(inverse_lengths(values));
  Matrix shares = holes.counts.replicate(1, whitening.cols()) /
                  static_cast<double>(data.rows() - holes.missing.rows);
  if (scores.size() > 0) {
    const Matrix map = inverse_lengths(scores.colwise().squaredNorm()).asDiagonal() * whitening;
    shares = known_shares(data.views()[m], holes, product(scores, map));
  }
  Matrix parts =
      product(view.loadings, whitening).array() * shares.array().max(kLeastShare).rsqrt();
  parts.array().colwise() /= parts.rowwise().norm().cwiseMax(1).eval().array();
  view.loadings = within_one(product(parts, with_values(values.cwiseSqrt())));
  view.deviations = data.column_squares(m).cwiseQuotient(holes.counts.cwiseMax(1)).cwiseSqrt();
}

}  // namespace viewfold
