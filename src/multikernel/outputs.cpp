#include "multikernel/outputs.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "linalg/products.hpp"
#include "model/head.hpp"

namespace viewfold {
namespace {

/// The distinct values if they are few, and otherwise quantiles.
Vector levels_of(const Labels& labels) {
  constexpr Index kMostLevels = 64;
  std::vector<double> levels = labels.values;
  if (labels.class_count() > kMostLevels) {
    std::vector<std::int32_t> sorted = labels.codes;
    std::ranges::sort(sorted);
    levels.clear();
    for (Index level = 0; level < kMostLevels; ++level) {
      levels.push_back(labels.values[sorted[level * (labels.size() - 1) / (kMostLevels - 1)]]);
    }
    levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  }
  return Eigen::Map<const Vector>(levels.data(), std::ssize(levels));
}

}  // namespace

RidgeOutputs::RidgeOutputs(const TrainingSet& data, NumberLoss loss) : data_(data), loss_(loss) {
  const Supervision& supervision = data.supervision;
  const Labels& labels = data.labels();
  Vector weights = supervision.weights.size() > 0 ? supervision.weights : Vector::Ones(data.rows());
  if (supervision.class_weights.size() > 0) {
    weights.array() *= supervision.class_weights(labels.codes).array();
  }
  weights /= weights.mean();
  roots_ = weights.cwiseSqrt();
  if (supervision.numbers) {
    levels_ = levels_of(labels);
  }
  means_.setZero(supervision.numbers ? levels_.size() : labels.class_count());
  for (Index row = 0; row < data.rows(); ++row) {
    if (supervision.numbers) {
      means_ += weights(row) * uncentred(Range{row, 1}).transpose();
    } else {
      means_(labels.codes[row]) += weights(row);
    }
  }
  means_ /= weights.sum();
}

Matrix RidgeOutputs::uncentred(RowSet rows) const {
  require_memory(4 * 8 * static_cast<double>(rows.size() * count()), "a score per row and class");
  Matrix outputs = Matrix::Zero(rows.size(), count());
  for (Index at = 0; at < rows.size(); ++at) {
    if (!data_.supervision.numbers) {
      outputs(at, data_.labels().codes[rows[at]]) = 1;
      continue;
    }
    const double value = data_.labels().value_of(rows[at]);
    const Index gaps = count() - 1;
    outputs(at, 0) = value;
    outputs.row(at).tail(gaps) =
        ((levels_.head(gaps) + levels_.tail(gaps)).array() < 2 * value).cast<double>();
  }
  return outputs;
}

Matrix RidgeOutputs::of(RowSet rows, bool own_mean) const {
  const Vector roots = Vector::NullaryExpr(rows.size(), [&](Index at) { return roots_(rows[at]); });
  Matrix outputs = uncentred(rows);
  Eigen::RowVectorXd means = means_.transpose();
  if (own_mean) {
    means = column_sums<double>(roots.cwiseAbs2().asDiagonal() * outputs) / roots.squaredNorm();
  }
  outputs.rowwise() -= means;
  return roots.asDiagonal() * outputs;
}

RidgeOutputs::Judged RidgeOutputs::judge(const std::vector<Matrix>& scores,
                                         const std::vector<Index>& rows, RowSet pool) const {
  Truth truth{.weights = roots_(rows).cwiseAbs2()};
  truth.confidence = held_out_confidence(data_.supervision.confidence, rows);
  if (data_.supervision.numbers) {
    Judged plain = judge_columns({0, 1}, scores, rows, truth);
    Judged median = judge_columns({1, count() - 1}, scores, rows, std::move(truth));
    return median.loss < plain.loss ? median : plain;
  }
  // A class that lies within one group, or one row, cannot be told when that is left out.
  const Labels& labels = data_.labels();
  const Labels& groups = data_.supervision.groups;
  std::vector<Index> first_unit(labels.classes.size(), -1);
  std::vector<bool> teachable(labels.classes.size());
  for (Index at = 0; at < pool.size(); ++at) {
    const Index unit = groups.empty() ? pool[at] : groups.codes[pool[at]];
    Index& first = first_unit[labels.codes[pool[at]]];
    first = first < 0 ? unit : first;
    teachable[labels.codes[pool[at]]] = teachable[labels.codes[pool[at]]] || first != unit;
  }
  for (Index at = 0; at < std::ssize(rows); ++at) {
    truth.codes.push_back(labels.codes[rows[at]]);
    truth.weights(at) *= teachable[truth.codes.back()] ? 1 : 0;
  }
  return judge_columns({0, count()}, scores, rows, std::move(truth));
}

RidgeOutputs::Judged RidgeOutputs::judge_columns(Range columns, const std::vector<Matrix>& scores,
                                                 const std::vector<Index>& rows,
                                                 Truth truth) const {
  const bool numbers = data_.supervision.numbers;
  const Vector means = means_.segment(columns.first, columns.count);
  Judged judged{.head = numbers ? Head{.baseline = means} : head_for_classes(data_, means),
                .columns = columns};
  Head& head = judged.head;
  const Matrix actual = numbers ? uncentred(rows) : Matrix();
  if (numbers) {
    head.levels = columns.first > 0 ? levels_ : Vector();
    truth.targets = actual.middleCols(columns.first, columns.count).rowwise() - means.transpose();
  }
  std::vector<Matrix> own;
  for (const Matrix& part : scores) {
    own.emplace_back(part.middleCols(columns.first, columns.count));
  }
  const Calibration fused = calibrate(own.front(), head.baseline, truth);
  head.fused.gain = fused.gain;
  head.views.resize(own.size() - 1);
  calibrate_views(head, {own.begin() + 1, own.end()}, truth);
  judged.held_out = {rows, predictions_from(head, fused.gain * own.front(), true)};
  judged.loss = fused.loss;
  if (numbers) {
    const Vector errors = (judged.held_out.predictions.means - actual.col(0)).cwiseAbs();
    judged.loss =
        errors.array().pow(loss_ == NumberLoss::squared ? 2 : 1).matrix().dot(truth.weights);
  }
  return judged;
}

}  // namespace viewfold
