#include "heads/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "heads/head_moments.hpp"
#include "model/head.hpp"

namespace viewfold {
namespace {

Calibration least_squares(const Matrix& scores, const Truth& truth) {
  const double squares = scores.rowwise().squaredNorm().dot(truth.weights);
  const double along = scores.cwiseProduct(truth.targets).rowwise().sum().dot(truth.weights);
  const double gain = squares > 0 ? std::max(along / squares, 0.0) : 1;
  return {gain, (truth.targets - (gain * scores)).rowwise().squaredNorm().dot(truth.weights) /
                    truth.weights.sum()};
}

// The log loss is convex in the gain, so Newton's method inside a bracket finds its minimum. As in
// Platt's scaling, 1 / (rows + 2) of each label is given to the classes at large, so that a few
// rows without an error do not pass for certainty.
Calibration temperature(const Matrix& scores, const Vector& baseline, const Truth& truth) {
  constexpr int kMostSteps = 40;
  constexpr double kTolerance = 1e-8;
  constexpr double kLeastGain = 1e-6;  // over the scores' spread: keeps the order of the classes
  const Vector weights = truth.weights / truth.weights.sum();
  const double doubt = 1 / static_cast<double>((weights.array() > 0).count() + 2);
  const Vector at_large = scores.lazyProduct(baseline.array().exp().matrix());
  // If a guessed label is wrong, any other class may be right.
  const Vector own = Vector::NullaryExpr(scores.rows(), [&](Index row) {
    const double score = scores(row, truth.codes[row]);
    if (truth.confidence.size() == 0) {
      return score;
    }
    const double others = (scores.row(row).sum() - score) / static_cast<double>(scores.cols() - 1);
    return std::lerp(others, score, truth.confidence(row));
  });
  const double target = (((1 - doubt) * own) + (doubt * at_large)).dot(weights);
  const double spread = std::sqrt((scores.colwise() - at_large).array().square().mean());
  const bool informative = target > at_large.dot(weights);
  double gain = spread > 0 ? (informative ? 1 : kLeastGain) / spread : 1;
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  for (int step = 0;; ++step) {
    Matrix chances = (gain * scores).rowwise() + baseline.transpose();
    const Vector normalisers = softmax_rows(chances);
    const Vector means = chances.cwiseProduct(scores).rowwise().sum();
    const double slope = means.dot(weights) - target;
    const double curvature =
        chances.cwiseProduct((scores.colwise() - means).cwiseAbs2()).rowwise().sum().dot(weights);
    (slope > 0 ? high : low) = gain;
    double next = std::clamp(gain - (slope / curvature), gain / 8, gain * 8);
    if (!informative || step == kMostSteps || !(std::abs(next - gain) > kTolerance * gain)) {
      return {gain, (normalisers - (gain * own) - baseline(truth.codes)).dot(weights)};
    }
    gain = next > low && next < high ? next : std::sqrt(low * high);
  }
}

}  // namespace

// A given label that is held out still speaks through the guesses that came from it, so it is no
// surer than the rows are on average.
Vector held_out_confidence(const Vector& confidence, const std::vector<Index>& rows) {
  if (confidence.size() == 0) {
    return {};
  }
  const Eigen::ArrayXd own = confidence(rows);
  return (own < 1).select(own, confidence.mean());
}

Calibration calibrate(const Matrix& scores, const Vector& baseline, const Truth& truth) {
  if (scores.size() > 0 && scores.col(0).hasNaN()) {
    Truth present = truth;
    return calibrate(without_absent(scores, present.weights), baseline, present);
  }
  if (!(truth.weights.sum() > 0)) {
    return {};
  }
  return truth.codes.empty() ? least_squares(scores, truth) : temperature(scores, baseline, truth);
}

void calibrate_views(Head& head, const std::vector<Matrix>& scores, const Truth& truth) {
  if (head.views.empty()) {
    return;
  }
  Matrix sum = Matrix::Zero(scores.front().rows(), scores.front().cols());
  double views = 0;  // that a row has, on average
  for (std::size_t m = 0; m < scores.size(); ++m) {
    head.views[m].gain = calibrate(scores[m], head.baseline, truth).gain;
    Vector present = Vector::Ones(sum.rows());
    sum += head.views[m].gain * without_absent(scores[m], present);
    views += sum.rows() > 0 ? present.mean() : 1;
  }
  // If all V views pool best over 1 + (V - 1) r, then k of them are taken to over 1 + (k - 1) r.
  const double pooled = 1 / calibrate(sum, head.baseline, truth).gain;
  head.redundancy = std::clamp((pooled - 1) / std::max(views - 1, 0.1), 0.0, 1.0);
}

Head head_for_classes(const TrainingSet& data, const Vector& totals) {
  Head head{.classes = data.labels(), .baseline = (totals / totals.sum()).array().log()};
  head.classes.codes.resize(totals.size());
  std::iota(head.classes.codes.begin(), head.classes.codes.end(), 0);
  head.lone_classes = (data.class_counts().array() == 1).count();
  return head;
}

}  // namespace viewfold
