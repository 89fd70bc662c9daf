#include "contrastive/anchored_solver.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "contrastive/moving_targets.hpp"
#include "contrastive/optimisers.hpp"
#include "training/principal_axes.hpp"

namespace viewfold {
namespace {

constexpr double kUsualTolerance = 1e-5;

/// P0_m, stacked: the polar factor of X_m^T T, where T holds the leading principal-component
/// scores of the concatenated views.
Matrix aligned_start(TrainingSet& data, const MfedchOptions& options) {
  // It is only a start, so where the axes need iterating a rough answer will do.
  const PrincipalAxes found = principal_axes(data, options.n_components.value_or(kMfedchComponents),
                                             {.tolerance = 1e-4, .most_products = 12});
  const Index count = Components{options.n_components, kMfedchComponents, found.squares.size(),
                                 "the rank of the concatenated views"}
                          .count();
  const Vector lengths = options.whiten_start ? Vector(found.squares.cwiseSqrt()) : found.squares;
  Matrix start(0, count);
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    const Matrix own = polar_factor(found.axes[m] * lengths.asDiagonal());
    if (own.isZero()) {
      fail(
          "view '{}' has no part in the {} leading components of the data; raise n_components or "
          "use scale=auto",
          data.name(m), count);
    }
    start.conservativeResize(start.rows() + own.rows(), count);
    start.bottomRows(own.rows()) = own;
  }
  return start;
}

/// Without negatives only the anchor prevents dimensional collapse.
void refuse_collinear(Matrix scatter_before, Matrix scatter_after) {
  const auto off_axis = [](Matrix scatter) {
    const double total = scatter.trace();
    return 1 - (leading_eigenpairs(std::move(scatter), 1).values(0) / total);
  };
  constexpr double kLeastShare = 0.01;
  if (off_axis(std::move(scatter_after)) <
      (kLeastShare * off_axis(std::move(scatter_before))) - 1e-9) {
    fail("the embedding collapsed onto a line; raise anchor, or use a sample_loss with negatives");
  }
}

/// Shrinks the directions along which neighbouring rows differ: P (I + s S tr(S) / |S|^2)^-1.
Matrix smoothed(const Matrix& weights, const Matrix& scatter, double smoothing) {
  constexpr double kNoScatter = 1e-12;
  if (scatter.trace() < kNoScatter) {
    return weights;
  }
  Matrix metric = scatter * (smoothing * scatter.trace() / scatter.squaredNorm());
  metric.diagonal().array() += 1;
  return product(weights, inverse_positive(std::move(metric)));
}

}  // namespace

Solution solve_anchored(TrainingSet& data, const MfedchOptions& options, const RemotePass& remote) {
  const Matrix start = data.cached<Matrix>(
      "mfedch start",
      {static_cast<double>(options.n_components.value_or(0)), options.whiten_start ? 1.0 : 0.0},
      [&] { return aligned_start(data, options); });
  std::vector<ScaledView> views;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    views.push_back(working_view(data, m));
  }
  const Blocks blocks(
      views,
      remote ? BlockPlan{}
             : plan_blocks(data.rows(), options.batch_size.value_or(kMfedchBlockRows), data.seed()),
      data.supervision.groups.codes);
  const auto pass = [&](BlockTask task, ConstBlock weights) {
    return remote ? remote(task, views, weights)
                  : sum_over_blocks(blocks, task, weights, options, data.rows());
  };

  Matrix weights = start;
  Solution solution;
  if (has_moving_targets(options.sample_loss)) {
    solution.summary = follow_moving_targets(blocks, weights, options, data.seed());
    refuse_collinear(pass(BlockTask::fused_scatter, start).matrix,
                     pass(BlockTask::fused_scatter, weights).matrix);
  } else {
    const Objective objective =
        anchored_mean([&](ConstBlock at) { return pass(BlockTask::loss_and_gradient, at); },
                      ceil_div(data.rows(), options.batch_size.value_or(kMfedchBlockRows)), start,
                      blocks.columns(), options.anchor.value_or(kMfedchAnchor));
    solution.summary = minimise(objective, weights, options.max_iter.value_or(kMfedchSteps),
                                options.tol.value_or(kUsualTolerance));
  }
  if (options.smoothing.value_or(kMfedchSmoothing) > 0) {
    weights = smoothed(weights, pass(BlockTask::neighbour_scatter, weights).matrix,
                       options.smoothing.value_or(kMfedchSmoothing));
  }
  // Distances do not change under a common rotation, so put the components in order of variance.
  weights =
      product(weights, all_eigenpairs(pass(BlockTask::fused_scatter, weights).matrix).vectors);
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    const Range own = blocks.columns()[m];
    add_working(solution, data, weights.middleRows(own.first, own.count));
  }
  return solution;
}

}  // namespace viewfold
