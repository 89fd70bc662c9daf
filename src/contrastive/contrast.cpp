#include "contrastive/contrast.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "contrastive/batch.hpp"
#include "contrastive/softmax.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

double log_add(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

}  // namespace

double add_contrast(const Contrast& term, const Matrix& anchors, double temperature,
                    Matrix& gradient) {
  const auto shared = term.keys.topRows(term.shared);
  const Softmax<double> softmax(
      anchors, shared,
      {temperature, shared.rowwise().norm().maxCoeff(), term.anchor_groups, term.key_groups});
  Vector log_sums = softmax.log_sums().rows;
  const double share = term.weight / static_cast<double>(anchors.rows());
  double loss = 0;
  for (Index row = 0; row < anchors.rows(); ++row) {
    if (term.positives[row].empty()) {
      log_sums(row) = std::numeric_limits<double>::infinity();  // so the kernel skips it too
      continue;
    }
    const auto logit = [&](Index key) {
      return anchors.row(row).dot(term.keys.row(key)) / temperature;
    };
    // Adds the listed keys to a log sum, and their part of its gradient times `sign`.
    const auto add_listed = [&](const std::vector<Index>& listed, double log_sum, double sign) {
      for (const Index key : listed) {
        log_sum = log_add(log_sum, logit(key));
      }
      for (const Index key : listed) {
        gradient.row(row) +=
            (sign * share / temperature * std::exp(logit(key) - log_sum)) * term.keys.row(key);
      }
      return log_sum;
    };
    if (!term.extra.empty()) {
      log_sums(row) = add_listed(term.extra[row], log_sums(row), 1);
    }
    loss += log_sums(row) -
            add_listed(term.positives[row], -std::numeric_limits<double>::infinity(), -1);
  }
  softmax.add_gradients({.rows = std::move(log_sums)}, share, gradient, nullptr);
  return share * loss;
}

double add_prediction(const Matrix& anchors, const Matrix& predictor, const Matrix& targets,
                      double weight, Matrix& gradient, Block predictor_gradient) {
  const double share = weight / static_cast<double>(anchors.rows());
  Batch<double> predicted({product(anchors, predictor)});
  predicted.gradient.front() = -share * targets;
  const Matrix slope = predicted.take_gradient(0);
  multiply<double>(slope, Op::plain, predictor, Op::transpose, gradient, 1, 1);
  multiply<double>(anchors, Op::transpose, slope, Op::plain, predictor_gradient, 1, 1);
  return -share * predicted.z.front().cwiseProduct(targets).sum();
}

}  // namespace viewfold
