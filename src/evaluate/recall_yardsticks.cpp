#include "evaluate/recall_yardsticks.hpp"

#include <algorithm>
#include <cmath>

#include "data/preprocess.hpp"
#include "linalg/factor.hpp"
#include "training/training_set.hpp"

namespace viewfold {
namespace {

/// The weights of both views, from the Gram matrix of their rows.
using PairSolver = std::vector<Matrix> (*)(const Matrix& gram, Index first, double rows);

std::vector<Matrix> procrustes_weights(const Matrix& gram, Index first, double /*rows*/) {
  const Index second = gram.rows() - first;
  const Matrix rotation = polar_factor(gram.topRightCorner(first, second));
  // The narrower view is turned into the wider one, which loses nothing of either.
  if (first <= second) {
    return {rotation, Matrix::Identity(second, second)};
  }
  return {Matrix::Identity(first, first), rotation.transpose()};
}

/// With the penalty that generalised cross-validation prefers.
std::vector<Matrix> ridge_weights(const Matrix& gram, Index first, double rows) {
  const Index second = gram.rows() - first;
  const Eigenpairs pairs = all_eigenpairs(gram.topLeftCorner(first, first));
  const Matrix cross = product_tn(pairs.vectors, gram.topRightCorner(first, second));
  const Eigen::ArrayXd values = pairs.values.cwiseMax(0);
  const Eigen::ArrayXd squares = cross.rowwise().squaredNorm();
  const double total = gram.bottomRightCorner(second, second).trace();
  const auto error = [&](double share) {
    const Eigen::ArrayXd inverse = (values + (share * values.mean())).inverse();
    const double residual = total - (squares * inverse * (2 - (values * inverse))).sum();
    return residual / std::pow(rows - 1 - (values * inverse).sum(), 2);
  };
  const double share = std::ranges::min({0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0}, {}, error);
  const Vector inverse = (values + (share * values.mean())).inverse();
  return {product(pairs.vectors, Matrix(inverse.asDiagonal() * cross)),
          Matrix::Identity(second, second)};
}

SplitEmbedding embed_pair(const Dataset& data, const Split& split, PairSolver solve) {
  TrainingSet train(data.take_rows(split.train).views, {}, Scaling{});
  const Views tested = data.take_rows(split.test).views;
  const Matrix& gram = train.gram();
  const std::vector<Matrix> weights =
      solve(gram, train.compact(0).cols(), static_cast<double>(train.rows()));
  SplitEmbedding embedding;
  for (std::size_t m = 0; m < weights.size(); ++m) {
    const ScaledView test = preprocessed(train.preprocessor(m), tested[m]);
    embedding.train.views.push_back(train.compact(m).project(weights[m]));
    embedding.test.views.push_back(test.project(train.expand(m, weights[m])));
  }
  return embedding;
}

}  // namespace

std::vector<Candidate> recall_yardsticks(const std::vector<Dataset>& data_sets,
                                         const std::vector<Metric>& asked) {
  const auto suits = [&](const Dataset& data) {
    constexpr Index kLargestSide = 4096;
    const bool leads = asked.empty() ? data.labels.empty() : asked.front() == Metric::recall;
    return leads && data.views.size() == 2 && std::ranges::all_of(data.views, [](const View& view) {
             return std::min(view.rows(), view.cols()) <= kLargestSide;
           });
  };
  if (!std::ranges::all_of(data_sets, suits)) {
    return {};
  }
  const auto candidate = [&](std::string name, PairSolver solve) {
    return Candidate{.name = std::move(name),
                     .embed = [&data_sets, solve](std::size_t position, const Split& split) {
                       return embed_pair(data_sets[position], split, solve);
                     }};
  };
  return {candidate("procrustes", procrustes_weights), candidate("ridge", ridge_weights)};
}

}  // namespace viewfold
