#pragma once

#include "viewfold/fit.hpp"

namespace viewfold {

enum class Solver : std::uint8_t {
  automatic,   ///< stochastic for many rows of wide, dense views, and otherwise anchored
  anchored,    ///< L-BFGS near a start from principal components; keeps its accuracy with few rows
  stochastic,  ///< mini-batches from a start from CCA; retrieves across views
  paper        ///< Algorithm 1 of the paper
};

/// All but cmc are adaptations of image losses to linear views.
enum class SampleLoss : std::uint8_t {
  cmc,
  simclr,
  moco,
  invp,
  mochi,
  pcl,
  hcsc,
  byol,
  simsiam,
  instdisc,
  pirl
};

/// Multi-view feature extraction with dual contrastive heads.
struct MfedchOptions {
  static constexpr std::string_view kMethod = "mfedch";
  /// Width of each view's embedding. Empty is 64, or 256 for Solver::stochastic, or what the data
  /// allows.
  std::optional<Index> n_components;
  /// `automatic` is `anchored` if anchor, whiten_start, smoothing or tol is set. `stochastic`
  /// refuses the first three, and `paper` ignores them and batch_size.
  Solver solver = Solver::automatic;
  /// The loss of the sample-level head.
  SampleLoss sample_loss = SampleLoss::cmc;
  /// Temperature of the sample-level head; from 0.001 to 1e6. Empty is 0.3, or 0.07 for
  /// Solver::stochastic.
  std::optional<double> tau_sample;
  /// Temperature of the structural head; from 0.001 to 1e6.
  double tau_structure = 1;
  /// Weight of the structural head; 0 turns it off. Empty is 1, or 0 for Solver::stochastic.
  std::optional<double> structure_weight;
  /// Weight of the reconstruction error in the structural head; above 0.
  double alpha = 1;
  /// Weight of |W|^2 in the structural head; above 0.
  double beta = 1;
  /// Pull towards the starting weights; at least 0. Empty is 8.
  std::optional<double> anchor;
  /// Whether the principal components that the start aligns the views with all count equally.
  bool whiten_start = true;
  /// After training, shrinks the directions along which neighbouring rows differ; 0 turns it off.
  /// Empty is 0.5.
  std::optional<double> smoothing;
  /// The most rows in a block; at least 2. A row's negatives come from its own block. Empty is
  /// 2,048, or 512 for Solver::stochastic.
  std::optional<Index> batch_size;
  /// The most steps of the optimiser; at least 0. Empty is 100, or the batches of 20 passes for
  /// Solver::stochastic.
  std::optional<Index> max_iter;
  /// Stop when a step moves the loss by less. Empty is 1e-5, or 1e-3 for Solver::paper. The losses
  /// after simclr always take max_iter steps. For Solver::stochastic it is the held-out
  /// recall that a pass must gain, and empty is 0.02.
  std::optional<double> tol;
  /// The step size; above 0. Empty is 0.001 for Solver::paper, at most 0.5 for Solver::stochastic,
  /// and 0.02 of the weights' length for the losses after simclr. L-BFGS has none.
  std::optional<double> learning_rate;
  /// How slowly the keys of moco, mochi, pcl, hcsc and byol follow the weights; from 0 to 1.
  double momentum = 0.9;

  void declare(OptionTable& table);
  static Method method();
};

/// What the structural head makes of some rows.
struct MfedchDiagnostics {
  /// Per view, W (n x n): row i rebuilds the embedding of sample i from those of all samples.
  std::vector<Matrix> reconstruction;
  /// Per view, W + W^T - W W^T: positive for two samples that the head takes to be alike.
  std::vector<Matrix> affinity;
  /// Entry (m, v) is log n minus the head's loss from view m to view v: a lower bound, in nats, on
  /// the mutual information of their rows of W. The diagonal is zero.
  Matrix information_bound;
};

/// Needs every view, and memory for two n x n matrices a view. W is the ridge solution, as in the
/// anchored solver.
MfedchDiagnostics mfedch_diagnostics(const Model& model, const Views& views,
                                     const Control& control = {});

}  // namespace viewfold
