#include "contrastive/anchored_solver.hpp"

#include <cmath>

#include "contrastive/moving_targets.hpp"
#include "contrastive/optimisers.hpp"
#include "core/fail.hpp"
#include "core/principal_axes.hpp"

namespace viewfold {
namespace {

constexpr Index kPreferredComponents = 40;
constexpr double kUsualTolerance = 1e-5;

/// P0_m, stacked: the polar factor of X_m^T T, where T holds the leading principal-component
/// scores of the concatenated views.
Matrix aligned_start(TrainingSet& data, std::optional<Index> asked) {
  // It is only a start, so where the axes need iterating a rough answer will do.
  const PrincipalAxes found = principal_axes(data, asked.value_or(kPreferredComponents),
                                             {.tolerance = 1e-4, .most_products = 12});
  const Index count = Components{asked, kPreferredComponents, found.squares.size(),
                                 "the rank of the concatenated views"}
                          .count();
  Matrix start(0, count);
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    const Matrix own = polar_factor(found.axes[m] * found.squares.asDiagonal());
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

/// Without negatives nothing but the anchor keeps the rows from lining up.
void refuse_collapse(const Matrix& before, const Vector& after) {
  const auto off_axis = [](const Vector& variances) {
    return 1 - (variances(0) / variances.sum());
  };
  constexpr double kLeastShare = 0.01;
  if (off_axis(after) < kLeastShare * off_axis(all_eigenpairs(before).values) - 1e-9) {
    fail("the embedding collapsed onto a line; raise anchor, or use a sample_loss with negatives");
  }
}

}  // namespace

Solution solve_anchored(TrainingSet& data, const MfedchOptions& options) {
  const Matrix start =
      data.cached<Matrix>("mfedch start", {static_cast<double>(options.n_components.value_or(0))},
                          [&] { return aligned_start(data, options.n_components); });
  std::vector<ScaledView> views;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    views.push_back(working_view(data, m));
  }
  const Blocks blocks(std::move(views), options.batch_size, data.seed());

  Matrix weights = start;
  Solution solution;
  const bool fixed_targets =
      options.sample_loss == SampleLoss::cmc || options.sample_loss == SampleLoss::simclr;
  solution.summary =
      fixed_targets
          ? minimise(anchored(dual_heads(blocks, options), start, blocks.columns(), options.anchor),
                     weights, options.max_iter, options.tol.value_or(kUsualTolerance))
          : follow_moving_targets(blocks, weights, options, data.seed());

  // The loss does not change under a common rotation, so put the components in order of variance.
  const Eigenpairs axes = all_eigenpairs(blocks.fused_scatter(weights));
  if (!fixed_targets) {
    refuse_collapse(blocks.fused_scatter(start), axes.values);
  }
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    const Range own = blocks.columns()[m];
    solution.weights.push_back(
        expand_working(data, m, product(weights.middleRows(own.first, own.count), axes.vectors)));
  }
  return solution;
}

}  // namespace viewfold
