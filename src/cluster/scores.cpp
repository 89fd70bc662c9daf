#include "cluster/scores.hpp"

#include <algorithm>
#include <cmath>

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

/// The rows that lack a view are zero in it, so the cosine compares what two rows both have.
ViewScores with_absent_rows_filled(const ViewScores& scores, TrainingSet& data) {
  ViewScores filled = scores;
  for (std::size_t m = 0; m < scores.size(); ++m) {
    std::vector<Index> donors = data.present_rows(m);
    const std::vector<Index> absent = all_but(donors, data.rows());
    if (absent.empty()) {
      continue;
    }
    ViewScores rest = scores;
    rest.erase(rest.begin() + static_cast<Index>(m));
    const Matrix others = on_unit_sphere(joined_columns(rest));
    std::vector<bool> has_another(data.rows());
    for (std::size_t v = 0; v < scores.size(); ++v) {
      for (const Index row : v == m ? std::vector<Index>() : data.present_rows(v)) {
        has_another[row] = true;
      }
    }
    std::erase_if(donors, [&](Index row) { return !has_another[row]; });
    if (donors.empty()) {
      fail("no row has both view '{}' and another, so nothing relates them; cluster its rows apart",
           data.name(m));
    }
    const Graph mix = directed_graph(nearest(Matrix(others(absent, Eigen::all)),
                                             Matrix(others(donors, Eigen::all)),
                                             std::min(kDonors, std::ssize(donors))));
    filled[m](absent, Eigen::all) = degrees(mix).cwiseInverse().asDiagonal() *
                                    product(mix, Matrix(scores[m](donors, Eigen::all)));
  }
  return filled;
}

/// Among the values that are not missing.
double share_of_positives(const View& view) {
  double positive = 0;
  double values = static_cast<double>(view.rows()) * static_cast<double>(view.cols());
  for (Index row = 0; row < view.rows(); ++row) {
    for_each_in_row(view, row, [&](Index /*col*/, double value) {
      positive += value > 0 ? 1 : 0;
      values -= std::isnan(value) ? 1 : 0;
    });
  }
  return positive / values;
}

/// Whether the usual scaling found the columns to be in different units.
bool scales_each_column(const ScaledView& view) {
  const auto factors = view.scale().array();
  return (factors > 0 && factors != factors.maxCoeff()).any();
}

}  // namespace

ViewScores plain_scores(TrainingSet& data) {
  ViewScores scores(data.view_count());
  parallel_for(std::ssize(scores), [&](Index m) { scores[m] = narrowed(data.view(m)); });
  return with_absent_rows_filled(scores, data);
}

ViewScores tempered_scores(const Views& views, TrainingSet& plain) {
  const std::vector<Step> steps = tempered_steps(plain);
  ViewScores scores(views.size());
  parallel_for(std::ssize(scores), [&](Index m) {
    const Scale scale = scales_each_column(plain.view(m)) ? Scale::feature : Scale::soft;
    TrainingSet own({views[m]}, {}, {.scale = scale, .steps = {steps[m]}});
    scores[m] = narrowed(own.view(0));
  });
  return with_absent_rows_filled(scores, plain);
}

std::vector<Step> tempered_steps(TrainingSet& plain) {
  constexpr double kSparseShare = 0.2;
  std::vector<Step> steps;
  for (std::size_t m = 0; m < plain.view_count(); ++m) {
    steps.push_back(plain.preprocessor(m).step);
    if (steps[m] == Step::none && plain.stats(m).least.minCoeff() >= 0) {
      steps[m] =
          share_of_positives(plain.views()[m]) < kSparseShare ? Step::sqrt_tfidf : Step::sqrt;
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
