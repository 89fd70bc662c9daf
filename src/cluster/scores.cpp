#include "cluster/scores.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/fail.hpp"
#include "cluster/spectral.hpp"
#include "data/dense.hpp"

namespace viewfold {
namespace {

constexpr Index kMostAxes = 128;
constexpr Index kDonors = 5;

Matrix narrowed(const ScaledView& view) {
  require_memory(8.0 * 16 * kMostAxes * static_cast<double>(view.rows()) +
                     (8.0 * 2 * kMostAxes * static_cast<double>(view.cols())),
                 "clustering", "lower max_rows");
  return view.cols() <= kMostAxes ? view.load(view.all_rows()) : leading_scores(view, kMostAxes);
}

/// Centred, with a mean squared length of 1, and zero in the rows that lack the view. The cosine of
/// such views side by side compares what two rows both have.
Matrix comparable(const Matrix& scores, const std::vector<Index>& present) {
  Matrix own = scores(present, Eigen::all);
  own.rowwise() -= Eigen::RowVectorXd(own.colwise().mean());
  Matrix all = Matrix::Zero(scores.rows(), scores.cols());
  all(present, Eigen::all) = own * (std::sqrt(own.rows()) / std::max(own.norm(), 1e-150));
  return all;
}

/// Among the values that are not missing. Nothing if one is negative.
std::optional<double> share_of_positives(const View& view) {
  double positive = 0;
  double values = static_cast<double>(view.rows()) * static_cast<double>(view.cols());
  bool negative = false;
  for (Index row = 0; row < view.rows() && !negative; ++row) {
    for_each_in_row(view, row, [&](Index /*col*/, double value) {
      positive += value > 0 ? 1 : 0;
      values -= std::isnan(value) ? 1 : 0;
      negative = negative || value < 0;
    });
  }
  return negative ? std::nullopt : std::optional(positive / values);
}

/// Whether the usual scaling found the columns to be in different units.
bool scales_each_column(const ScaledView& view) {
  const auto factors = view.scale().array();
  return (factors > 0 && factors != factors.maxCoeff()).any();
}

}  // namespace

ViewScores with_absent_rows_filled(ViewScores scores, TrainingSet& data) {
  const Matrix presence = data.presence();
  if (presence.size() == 0) {
    return scores;
  }
  ViewScores known;
  for (std::size_t m = 0; m < scores.size(); ++m) {
    known.push_back(comparable(scores[m], data.present_rows(m)));
  }
  for (std::size_t m = 0; m < scores.size(); ++m) {
    const std::vector<Index>& absent = data.holes(m).absent;
    if (absent.empty()) {
      continue;
    }
    std::vector<Index> donors = data.present_rows(m);
    std::erase_if(donors, [&](Index row) { return presence.row(row).sum() < 2; });
    if (donors.empty()) {
      fail("no row has both view '{}' and another, so nothing relates them; cluster its rows apart",
           data.name(m));
    }
    ViewScores rest = known;
    rest.erase(rest.begin() + static_cast<Index>(m));
    const Matrix others = on_unit_sphere(joined_columns(rest));
    const Graph mix = directed_graph(nearest(Matrix(others(absent, Eigen::all)),
                                             Matrix(others(donors, Eigen::all)),
                                             std::min(kDonors, std::ssize(donors))));
    scores[m](absent, Eigen::all) = degrees(mix).cwiseInverse().asDiagonal() *
                                    product(mix, Matrix(scores[m](donors, Eigen::all)));
  }
  return scores;
}

ViewScores plain_scores(TrainingSet& data) {
  ViewScores scores(data.view_count());
  parallel_for(std::ssize(scores), [&](Index m) { scores[m] = narrowed(data.view(m)); });
  return with_absent_rows_filled(std::move(scores), data);
}

ViewScores tempered_scores(const Views& views, TrainingSet& plain) {
  const std::vector<Step> steps = tempered_steps(views, plain.scaling().steps);
  ViewScores scores(views.size());
  parallel_for(std::ssize(scores), [&](Index m) {
    const Scale scale = scales_each_column(plain.view(m)) ? Scale::feature : Scale::soft;
    TrainingSet own({views[m]}, {}, {.scale = scale, .steps = {steps[m]}});
    scores[m] = narrowed(own.view(0));
  });
  return with_absent_rows_filled(std::move(scores), plain);
}

std::vector<Step> tempered_steps(const Views& views, std::vector<Step> steps) {
  constexpr double kSparseShare = 0.2;
  steps.resize(views.size(), Step::none);
  for (std::size_t m = 0; m < views.size(); ++m) {
    if (const std::optional<double> share =
            steps[m] == Step::none ? share_of_positives(views[m]) : std::nullopt) {
      steps[m] = *share < kSparseShare ? Step::sqrt_tfidf : Step::sqrt;
    }
  }
  return steps;
}

double effective_dimension(const Matrix& rows) {
  constexpr Index kMostRows = 1000;  // evenly spaced ones estimate it well enough
  const Matrix moments =
      gram(Matrix(rows(Eigen::seq(0, Eigen::last, ceil_div(rows.rows(), kMostRows)), Eigen::all)));
  return moments.trace() > 0 ? 1 / (moments / moments.trace()).squaredNorm() : 1;
}

Matrix softly_normalised(Matrix rows) {
  const Eigen::ArrayXd squares = rows.rowwise().squaredNorm();
  const double floor = squares.mean() * std::pow(3 / effective_dimension(rows), 2);
  const Eigen::ArrayXd factors = (squares + floor).inverse();
  rows.array().colwise() *= (factors / (factors * squares).mean()).sqrt();
  return rows;
}

}  // namespace viewfold
