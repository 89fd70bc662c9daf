#pragma once

#include "viewfold/fit.hpp"

// `viewfold methods NAME` and docs/options.md say what each option does.
namespace viewfold {

enum class Solver : std::uint8_t { anchored, paper };

enum class SampleLoss : std::uint8_t { cmc, simclr, moco, invp, mochi, pcl, hcsc, byol, simsiam };

/// Multi-view feature extraction with dual contrastive heads.
struct MfedchOptions {
  static constexpr std::string_view kMethod = "mfedch";
  std::optional<Index> n_components;
  Solver solver = Solver::anchored;
  SampleLoss sample_loss = SampleLoss::cmc;
  double tau_sample = 0.3;
  double tau_structure = 1;
  double structure_weight = 1;
  double alpha = 1;
  double beta = 1;
  double anchor = 8;
  bool whiten_start = true;
  double smoothing = 0.5;
  Index batch_size = 2048;
  Index max_iter = 100;
  std::optional<double> tol;
  std::optional<double> learning_rate;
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
