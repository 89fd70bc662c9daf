#include <cmath>

#include "linalg/factor.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/kernel_features.hpp"
#include "spectral/per_view.hpp"
#include "spectral/shrinkage.hpp"
#include "training/iterations.hpp"
#include "viewfold/methods/unsupervised.hpp"

namespace viewfold {
namespace {

/// One view in the eigenbasis of its centred kernel, K = U diag(values) U^T, where the features are
/// U diag(values)^1/2 axes^T. Its coefficients are A = U diag(constraint)^-1/2 b for orthonormal b.
struct KernelView {
  Matrix to_coefficients;  // A = features * to_coefficients * b
  Matrix to_weights;       // K A = features * to_weights * b
  Vector variances;        // tr(A^T K^2 A) = tr(b^T diag(variances) b)
  Matrix b;
};

KernelView kernel_view(const Matrix& scatter, double shrinkage, double features, Index count) {
  const Eigenpairs kernel = all_eigenpairs(scatter);
  constexpr double kLeast = 1e-14;
  const Eigen::ArrayXd values = kernel.values.cwiseMax(kLeast * kernel.values(0));
  const Eigen::ArrayXd constraint =
      ((1 - shrinkage) * values) + (shrinkage * values.sum() / features);
  return {kernel.vectors * (values * constraint).rsqrt().matrix().asDiagonal(),
          kernel.vectors * (values / constraint).sqrt().matrix().asDiagonal(),
          values.square() / constraint, Matrix::Identity(values.size(), count)};
}

/// The matrix H with A_m^T A_v = b_m^T H.
Matrix overlap(const RowSpace& space, const std::vector<KernelView>& views, std::size_t m,
               std::size_t v) {
  return product_tn(
      views[m].to_coefficients,
      product(space.block(space.gram(), m, v), product(views[v].to_coefficients, views[v].b)));
}

/// Updates every view from the others' previous state, so that their order does not matter.
void sweep(const RowSpace& space, std::vector<KernelView>& views, const Vector& weights,
           const KmsaOptions& options) {
  std::vector<Matrix> updated(views.size());
  parallel_for(weights.size(), [&](Index m) {
    Matrix objective = views[m].variances.asDiagonal();
    for (Index v = 0; v < weights.size(); ++v) {
      if (v != m) {
        const Matrix shared = overlap(space, views, m, v);
        multiply<double>(
            shared, Op::plain, shared, Op::transpose, objective,
            options.coupling * (1 + std::pow(weights(v) / weights(m), options.exponent)), 1);
      }
    }
    updated[m] = leading_eigenpairs(std::move(objective), views[m].b.cols()).vectors;
  });
  for (std::size_t m = 0; m < views.size(); ++m) {
    views[m].b = std::move(updated[m]);
  }
}

Vector gains(const RowSpace& space, const std::vector<KernelView>& views, double coupling) {
  Vector result(views.size());
  for (Index m = 0; m < result.size(); ++m) {
    result(m) = views[m].variances.dot(views[m].b.rowwise().squaredNorm());
    for (Index v = 0; v < result.size(); ++v) {
      if (v != m) {
        result(m) += coupling * product_tn(views[m].b, overlap(space, views, m, v)).squaredNorm();
      }
    }
  }
  return result;
}

Solution fit_kmsa(TrainingSet& data, const KmsaOptions& options) {
  const KernelFeatures& kernel = KernelFeatures::of(data, options.bandwidth, options.landmarks);
  const RowSpace& space = RowSpace::of(kernel.features());
  Components components = joint_components(space, options.n_components);
  std::vector<Matrix> scatters;
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    components = components.within(space.rank(m), "the smallest rank of the views' kernels");
    scatters.push_back(space.gram(m, m));
  }
  Summary summary;
  summary.shrinkage = shrink_constraints(space, scatters, options.shrinkage);
  std::vector<KernelView> views(space.view_count());
  parallel_for(std::ssize(views), [&](Index m) {
    views[m] = kernel_view(space.gram(m, m), summary.shrinkage[m],
                           static_cast<double>(space.data().feature_count(m)), components.count());
  });

  Vector weights = Vector::Ones(std::ssize(views));
  Vector gain = gains(space, views, options.coupling);
  // The alternation creeps on for hundreds of sweeps, so the default number is a schedule.
  const bool cut_short = options.max_iter < KmsaOptions{}.max_iter;
  IterationCallback callback(summary, "kmsa", options.max_iter,
                             cut_short ? kReachedMaxIter : kScheduleDone);
  callback.start(-gain.sum());
  for (bool first = true; callback.running(); first = false) {
    sweep(space, views, weights, options);
    const Vector previous = std::exchange(gain, gains(space, views, options.coupling));
    // The objective gives kappa - gain, which is negative; the offset keeps the better views ahead.
    weights =
        (options.kappa + (2 * gain.maxCoeff()) - gain.array()).pow(-1 / (options.exponent - 1));
    constexpr double kTolerance = 1e-7;
    callback(-gain.sum(), !first && (gain - previous).norm() <= kTolerance * gain.norm());
  }
  summary.evaluations = std::ssize(summary.loss_history);
  std::vector<Matrix> own(views.size());
  std::ranges::transform(views, own.begin(),
                         [](const KernelView& view) { return product(view.to_weights, view.b); });
  Solution solution = space.solution(aligned_directions(space, own));
  solution.summary = std::move(summary);
  return kernel.on_landmarks(std::move(solution));
}

}  // namespace

void KmsaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
  add_kernel_options(table, bandwidth, landmarks);
  table.add("coupling", coupling, "Weight of the agreement between the views' subspaces.")
      .at_least(0)
      .grid({0.0, 0.005, 0.05, 0.5});
  table.add("exponent", exponent, "Exponent r of the view weights; larger makes them more equal.")
      .between(1.1, 100);
  table.add("kappa", kappa, "Regulariser of the view weights.").at_least(0);
  table.add("max_iter", max_iter, "The most sweeps over the views.").at_least(0);
}

Method KmsaOptions::method() {
  Method kmsa = make_method(
      fit_kmsa,
      {.class_name = "KMSA",
       .summary =
           "KMSA-PCA: kernel PCA of each view, with coupled subspaces and learned view weights.",
       .provenance = Provenance::reconstructed,
       .source = "After Wang et al. 2020, arXiv:1911.10357. The safeguard on the view weights, the "
                 "simultaneous updates, the final alignment and the constants are ours."});
  kmsa.nested = false;
  kmsa.shrinks_columns = [](const Settings& /*settings*/) { return false; };
  return kmsa;
}

}  // namespace viewfold
