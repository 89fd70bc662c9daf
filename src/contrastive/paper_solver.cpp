#include "contrastive/paper_solver.hpp"

#include "base/fail.hpp"
#include "contrastive/heads.hpp"
#include "contrastive/optimisers.hpp"
#include "training/iterations.hpp"
#include "training/principal_axes.hpp"

namespace viewfold {
namespace {

constexpr double kPaperRate = 1e-3;
constexpr double kPaperTolerance = 1e-3;

/// CMC on rows of any length; sets `gradients`.
double cosine_head(const std::vector<Matrix>& rows, double temperature,
                   std::vector<Matrix>& gradients) {
  Batch<double> batch(rows);
  const double loss = cmc_head(batch, temperature);
  for (std::size_t m = 0; m < rows.size(); ++m) {
    gradients.push_back(batch.take_gradient(m));
  }
  return loss;
}

/// The paper trains on the data as it is, so scale=none does not centre here. The model still
/// does, which moves every embedded row alike.
ScaledView training_rows(TrainingSet& data, std::size_t m) {
  const ScaledView& view = data.view(m);
  return data.scaling().scale == Scale::none
             ? ScaledView(view.source(), Vector::Zero(view.cols()), view.scale())
             : view;
}

/// (I + X X^T)^-1 X X^T, through the eigenvalues, which stays accurate for large X.
Matrix ridge_reconstruction(const ScaledView& view) {
  const Eigenpairs pairs = all_eigenpairs(view.outer_gram(false));
  const auto values =
      (pairs.values.array() > 1e-13 * pairs.values(0)).select(pairs.values.array(), 0);
  const Vector kept = (values / (1 + values)).sqrt();
  return outer_gram(pairs.vectors * kept.asDiagonal());
}

std::vector<Matrix> principal_bases(TrainingSet& data, std::optional<Index> asked) {
  std::vector<Matrix> bases;
  Components components{asked, kMfedchComponents, data.rows()};
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    bases.push_back(view_axes(data, m, asked.value_or(kMfedchComponents)));
    components = components.within(bases.back().cols(), "the smallest rank of the views");
  }
  for (Matrix& basis : bases) {
    basis.conservativeResize(Eigen::NoChange, components.count());
  }
  return bases;
}

/// The contrastive terms ignore the size of P and the reconstruction term rewards a small one, so
/// Adam can shrink an embedding until only its own jitter is left.
void refuse_collapse(const TrainingSet& data, const std::vector<Matrix>& start,
                     const std::vector<Matrix>& end) {
  constexpr double kLeastShare = 0.25;
  for (std::size_t m = 0; m < start.size(); ++m) {
    const double share = end[m].norm() / start[m].norm();
    if (!(share >= kLeastShare)) {
      fail(
          "the paper's solver collapsed: it shrank the embedding of view '{}' to {:.0f}% of its "
          "size. "
          "Use solver=anchored, the default, which cannot collapse this way",
          data.name(m), 100 * share);
    }
  }
}

}  // namespace

PaperLoss::PaperLoss(const std::vector<Matrix>& y, const std::vector<Matrix>& w,
                     const MfedchOptions& options) {
  const double weight = options.structure_weight.value_or(kMfedchStructureWeight);
  value = cosine_head(y, options.tau_sample.value_or(kMfedchTau), y_gradient) +
          (weight * cosine_head(w, options.tau_structure, w_gradient));
  for (std::size_t m = 0; m < y.size(); ++m) {
    const Matrix residual = y[m] - product(w[m], y[m]);
    value +=
        weight * ((options.alpha * residual.squaredNorm()) + (options.beta * w[m].squaredNorm()));
    y_gradient[m] += 2 * weight * options.alpha * (residual - product_tn(w[m], residual));
    w_gradient[m] = weight * (w_gradient[m] + (2 * options.beta * w[m]) -
                              (2 * options.alpha * product_nt(residual, y[m])));
  }
}

Solution solve_as_in_paper(TrainingSet& data, const MfedchOptions& options) {
  if (options.sample_loss != SampleLoss::cmc) {
    fail("solver=paper has only sample_loss=cmc; use solver=anchored for the others");
  }
  const std::size_t views = data.view_count();
  const auto n = static_cast<double>(data.rows());
  require_memory(10 * 8 * n * n * static_cast<double>(views),
                 "solver=paper, which holds n x n matrices (solver=anchored does not),");
  Solution solution{.weights = principal_bases(data, options.n_components)};
  std::vector<ScaledView> rows;
  std::vector<Matrix> y;
  std::vector<Matrix> w;
  for (std::size_t m = 0; m < views; ++m) {
    rows.push_back(training_rows(data, m));
    y.push_back(rows[m].project(solution.weights[m]));
    w.push_back(ridge_reconstruction(rows[m]));
  }
  const std::vector<Matrix> start = y;
  const double rate = options.learning_rate.value_or(kPaperRate);
  std::vector<Adam> w_optimisers(views, Adam(Adam::Scaling::per_entry));
  std::vector<Adam> p_optimisers = w_optimisers;

  PaperLoss loss(y, w, options);
  solution.summary.evaluations = 1;
  IterationCallback callback(solution.summary, "mfedch", options.max_iter.value_or(kMfedchSteps));
  callback.start(loss.value);
  while (callback.running()) {
    for (std::size_t m = 0; m < views; ++m) {
      w_optimisers[m].step(w[m], loss.w_gradient[m], rate);
    }
    loss = PaperLoss(y, w, options);
    for (std::size_t m = 0; m < views; ++m) {
      const ScaledView& view = rows[m];
      p_optimisers[m].step(solution.weights[m],
                           view.back_projection(view.all_rows(), loss.y_gradient[m]), rate);
      y[m] = view.project(solution.weights[m]);
    }
    loss = PaperLoss(y, w, options);
    solution.summary.evaluations += 2;
    callback(loss.value, callback.change(loss.value) <= options.tol.value_or(kPaperTolerance));
  }
  refuse_collapse(data, start, y);
  return solution;
}

}  // namespace viewfold
