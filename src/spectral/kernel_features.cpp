#include "spectral/kernel_features.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "linalg/factor.hpp"
#include "linalg/large.hpp"
#include "model/kernel.hpp"

namespace viewfold {
namespace {

// A landmark this close to the span of the others adds only rounding noise.
constexpr double kRedundant = 1e-10;

Matrix nystrom_features(const KernelMap& map, const Matrix& factor) {
  const Matrix landmarks = map.view.load(map.landmarks);
  const Matrix no_basis;
  Matrix features = large_matrix(map.view.rows(), factor.rows());
  Stage stage("kernel", features.rows());
  LandmarkKernel(map.view, no_basis, landmarks, map.bandwidth)
      .visit(map.view.all_rows(), [&](Range rows, Matrix& kernel) {
        solve_right(factor, Op::transpose, kernel);
        features.middleRows(rows.first, rows.count) = kernel;
        stage.advance(rows.count);
      });
  return features;
}

}  // namespace

const KernelFeatures& KernelFeatures::of(TrainingSet& data, double bandwidth,
                                         Index most_landmarks) {
  return data.cached<KernelFeatures>(
      "kernel features",
      {bandwidth, static_cast<double>(most_landmarks), static_cast<double>(data.seed())},
      [&] { return KernelFeatures(data, bandwidth, most_landmarks); });
}

KernelFeatures::KernelFeatures(TrainingSet& data, double bandwidth, Index most_landmarks)
    : maps_(data.view_count()), factors_(data.view_count()) {
  const std::vector<Index> chosen = Random(data.seed()).sample(data.rows(), most_landmarks);
  const auto count = static_cast<double>(chosen.size());
  // The model holds the landmarks as dense rows, and a few matrices of loadings.
  constexpr double kLoadingRows = 200;
  double numbers = 0;
  for (const View& view : data.views()) {
    numbers += (count * (static_cast<double>(data.rows()) + (8 * count))) +
               ((count + kLoadingRows) * static_cast<double>(view.cols()));
  }
  require_memory(8 * numbers * (data.awaits_refit ? 2 : 1),
                 fmt::format("a kernel of {} rows on {} landmarks", data.rows(), count),
                 "lower landmarks, or reduce the views with the pca option");

  Views features(data.view_count());
  parallel_for(std::ssize(features), [&](Index m) {
    KernelMap& map = maps_[m];
    map.bandwidth = bandwidth * data.mean_squared_distance(m);
    map.view = data.view(m);
    const bool exact = std::ssize(chosen) == data.rows();
    const ScaledView candidates =
        exact ? map.view
              : ScaledView(map.view.source().take_rows(chosen), map.view.mean(), map.view.scale());
    RankFactor found = pivoted_cholesky(kernel_matrix(candidates, map.bandwidth), kRedundant);
    for (const Index pivot : found.pivots) {
      map.landmarks.push_back(chosen[pivot]);
    }
    factors_[m] = found.factor(found.pivots, Eigen::all);
    Matrix own = exact ? std::move(found.factor) : nystrom_features(map, factors_[m]);
    features[m] = data.derived(m, std::move(own));
  });
  features_ = std::make_unique<TrainingSet>(std::move(features), Labels{}, Scaling{Scale::none});
}

Solution KernelFeatures::on_landmarks(Solution solution) const {
  solution.kernels = maps_;
  for (std::size_t m = 0; m < maps_.size(); ++m) {
    solution.shortcuts[m] = {features_->view(m), solution.weights[m]};
    solve_left(factors_[m], Op::transpose, solution.weights[m]);
    solution.kernels[m].offset = factors_[m] * features_->view(m).mean();
  }
  return solution;
}

void add_kernel_options(OptionTable& table, double& bandwidth, Index& landmarks) {
  table
      .add("bandwidth", bandwidth,
           "The Gaussian kernel is exp(-squared distance / t), where t is this times the view's "
           "mean squared distance.")
      .above(0)
      .grid({0.25, 0.5, 1.0, 2.0, 8.0});
  table
      .add("landmarks", landmarks,
           "The kernel is exact up to this many rows, and a Nystrom approximation on this many "
           "beyond.")
      .at_least(2);
}

}  // namespace viewfold
