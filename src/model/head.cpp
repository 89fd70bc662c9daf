#include "model/head.hpp"

#include <cmath>

#include "linalg/products.hpp"

namespace viewfold {
namespace {

/// The median lies above each level whose chance is over a half. A steep ramp in place of that
/// step keeps the prediction continuous.
Vector medians(const Matrix& chances, const Vector& levels) {
  constexpr double kSteepness = 25;
  const Vector gaps = levels.tail(chances.cols()) - levels.head(chances.cols());
  const Matrix above = (0.5 + (kSteepness * (chances.array() - 0.5))).max(0).min(1);
  return above.lazyProduct(gaps).array() + levels(0);
}

}  // namespace

Matrix outputs_of(const LinearHead& head, ConstBlock embedded) {
  Matrix outputs = head.weights.size() > 0 ? product(embedded, head.weights) : Matrix(embedded);
  outputs = (outputs.rowwise() + head.bias.transpose()) * head.gain;
  return outputs;
}

Vector softmax_rows(Matrix& logits) {
  Vector normalisers = logits.rowwise().maxCoeff();
  logits.colwise() -= normalisers;
  simd::exp_of_negative(logits.data(), logits.size());
  const Vector sums = logits.rowwise().sum();
  logits.array().colwise() /= sums.array();
  return normalisers.array() + sums.array().log();
}

Predictions predictions_from(const Head& head, Matrix outputs, bool with_probabilities) {
  outputs.rowwise() += head.baseline.transpose();
  if (head.classes.empty()) {
    return {.means =
                head.levels.size() > 0 ? medians(outputs, head.levels) : outputs.col(0).eval()};
  }
  Predictions result{.codes = std::vector<std::int32_t>(outputs.rows())};
  for (Index row = 0; row < outputs.rows(); ++row) {
    outputs.row(row).maxCoeff(&result.codes[row]);
  }
  softmax_rows(outputs);
  if (head.classes.numeric()) {
    result.means =
        outputs.lazyProduct(Eigen::Map<const Vector>(head.classes.values.data(), outputs.cols()));
  }
  if (with_probabilities) {
    result.probabilities = std::move(outputs);
  }
  return result;
}

}  // namespace viewfold
