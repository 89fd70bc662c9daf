#include "contrastive/contrast.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "contrastive/batch.hpp"
#include "contrastive/softmax.hpp"
#include "linalg/products.hpp"

namespace viewfold {

template <class T>
double add_contrast(const Contrast& term, const Matrix& anchors, double temperature,
                    Matrix& gradient) {
  const auto shared = term.keys.topRows(term.shared);
  const Softmax<T> softmax(
      anchors.cast<T>(), shared.cast<T>(),
      {temperature, shared.rowwise().norm().maxCoeff(), term.anchor_groups, term.key_groups});
  Vector log_sums = softmax.log_sums().rows;
  const double share = term.weight / static_cast<double>(anchors.rows());
  double loss = 0;
  Eigen::ArrayXd exponentials;
  for (Index row = 0; row < anchors.rows(); ++row) {
    if (term.positives[row].empty()) {
      log_sums(row) = std::numeric_limits<double>::infinity();  // so the kernel skips it too
      continue;
    }
    // Adds the listed keys to a log sum, and their part of its gradient times `sign`.
    const auto add_listed = [&](const std::vector<Index>& listed, double log_sum, double sign) {
      if (listed.empty()) {
        return log_sum;
      }
      exponentials.resize(std::ssize(listed));
      for (Index at = 0; at < exponentials.size(); ++at) {
        exponentials(at) = anchors.row(row).dot(term.keys.row(listed[at])) / temperature;
      }
      const double shift = std::max(exponentials.maxCoeff(), log_sum);
      exponentials = (exponentials - shift).exp();
      const double sum = exponentials.sum() + std::exp(log_sum - shift);
      for (Index at = 0; at < exponentials.size(); ++at) {
        gradient.row(row) +=
            (sign * share / temperature * exponentials(at) / sum) * term.keys.row(listed[at]);
      }
      return shift + std::log(sum);
    };
    if (!term.extra.empty()) {
      log_sums(row) = add_listed(term.extra[row], log_sums(row), 1);
    }
    loss += log_sums(row) -
            add_listed(term.positives[row], -std::numeric_limits<double>::infinity(), -1);
  }
  MatrixOf<T> of_shared = MatrixOf<T>::Zero(anchors.rows(), anchors.cols());
  softmax.add_gradients({.rows = std::move(log_sums)}, share, of_shared, nullptr);
  gradient += of_shared.template cast<double>();
  return share * loss;
}

template double add_contrast<float>(const Contrast&, const Matrix&, double, Matrix&);
template double add_contrast<double>(const Contrast&, const Matrix&, double, Matrix&);

double add_prediction(const Matrix& anchors, const Matrix& predictor, const Matrix& targets,
                      double weight, Matrix& gradient, Block predictor_gradient) {
  const double share = weight / static_cast<double>(anchors.rows());
  Batch<double> predicted({product(anchors, predictor)});
  predicted.gradient.front() = -share * targets;
  const Matrix output_gradient = predicted.take_gradient(0);
  multiply<double>(output_gradient, Op::plain, predictor, Op::transpose, gradient, 1, 1);
  multiply<double>(anchors, Op::transpose, output_gradient, Op::plain, predictor_gradient, 1, 1);
  return -share * predicted.z.front().cwiseProduct(targets).sum();
}

}  // namespace viewfold
