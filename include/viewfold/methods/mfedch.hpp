#pragma once

#include "viewfold/fit.hpp"

namespace viewfold {

enum class Solver : std::uint8_t {
  anchored,  ///< needs no n x n matrix, and cannot collapse
  paper      ///< Algorithm 1 of the paper
};

/// All but cmc are adaptations of image losses to linear views.
enum class SampleLoss : std::uint8_t { cmc, simclr, moco, invp, mochi, pcl, hcsc, byol, simsiam };

/// Multi-view feature extraction with dual contrastive heads.
struct MfedchOptions {
  static constexpr std::string_view kMethod = "mfedch";
  /// Width of each view's embedding. Empty is 64, or what the data allows.
  std::optional<Index> n_components;
  /// `paper` ignores anchor, whiten_start, smoothing and batch_size.
  Solver solver = Solver::anchored;
  /// The loss of the sample-level head.
  SampleLoss sample_loss = SampleLoss::cmc;
  /// Temperature of the sample-level head; from 0.001 to 1e6.
  double tau_sample = 0.3;
  /// Temperature of the structural head; from 0.001 to 1e6.
  double tau_structure = 1;
  /// Weight of the structural head; 0 turns it off.
  double structure_weight = 1;
  /// Weight of the reconstruction error in the structural head; above 0.
  double alpha = 1;
  /// Weight of |W|^2 in the structural head; above 0.
  double beta = 1;
  /// Pull towards the starting weights; at least 0. Smaller favours cross-view retrieval, larger
  /// classification.
  double anchor = 8;
  /// Whether the principal components that the start aligns the views with all count equally.
  bool whiten_start = true;
  /// After training, shrinks the directions along which neighbouring rows differ; 0 turns it off.
  double smoothing = 0.5;
  /// The most rows in a block; at least 2. A row's negatives come from its own block.
  Index batch_size = 2048;
  /// The most steps of the optimiser; at least 0.
  Index max_iter = 100;
  /// Stop when a step moves the loss by less. Empty is 1e-5, or 1e-3 for Solver::paper. The losses
  /// after simclr always take max_iter steps.
  std::optional<double> tol;
  /// Adam's step; above 0. Empty is 0.001 for Solver::paper, and 0.02 of the weights' length for
  /// the losses after simclr. cmc and simclr use L-BFGS.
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
