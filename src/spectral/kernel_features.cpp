#include "spectral/kernel_features.hpp"

#include <algorithm>

#include "core/embed.hpp"
#include "core/fail.hpp"
#include "core/random.hpp"
#include "linalg/factor.hpp"

namespace viewfold {
namespace {

// A landmark this close to the span of the others adds only rounding noise.
constexpr double kRedundant = 1e-10;

Matrix nystrom_features(const ScaledView& view, const KernelMap& map, const Matrix& factor) {
  Matrix features(view.rows(), factor.rows());
  Stage stage("kernel", view.rows());
  parallel_ranges(view.rows(), kernel_block_rows(view.cols()), [&](Range rows) {
    auto block = features.middleRows(rows.first, rows.count);
    block = gaussian_kernel(view.load(rows), map.landmarks, map.bandwidth);
    solve_right(factor, Op::transpose, block);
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
  require_memory(8 * count * (static_cast<double>(data.rows()) + (8 * count)) *
                     static_cast<double>(data.view_count()),
                 fmt::format("a kernel of {} rows on {} landmarks", data.rows(), count));

  Views features(data.view_count());
  parallel_for(std::ssize(features), [&](Index m) {
    KernelMap& map = maps_[m];
    map.bandwidth = bandwidth * data.mean_squared_distance(m);
    const Matrix candidates = data.view(m).load(chosen);
    RankFactor found =
        pivoted_cholesky(gaussian_kernel(candidates, candidates, map.bandwidth), kRedundant);
    map.landmarks = candidates(found.pivots, Eigen::all);
    factors_[m] = found.factor(found.pivots, Eigen::all);
    Matrix own = std::ssize(chosen) == data.rows()
                     ? std::move(found.factor)
                     : nystrom_features(data.view(m), map, factors_[m]);
    features[m] = View(std::move(own), data.name(m));
  });
  features_ = std::make_unique<TrainingSet>(std::move(features), Labels{}, Scaling{Scale::none});
}

Solution KernelFeatures::on_landmarks(Solution solution) const {
  solution.kernels = maps_;
  for (std::size_t m = 0; m < maps_.size(); ++m) {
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
