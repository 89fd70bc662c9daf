#include "viewfold/methods/mfedch.hpp"

#include "contrastive/anchored_solver.hpp"
#include "contrastive/paper_solver.hpp"
#include "contrastive/stochastic_solver.hpp"

namespace viewfold {
namespace {

Solution fit_mfedch(TrainingSet& data, const MfedchOptions& options) {
  if (is_stochastic(data.views(), data.rows(), options)) {
    return solve_stochastic(data, options);
  }
  return options.solver == Solver::paper ? solve_as_in_paper(data, options)
                                         : solve_anchored(data, options);
}

}  // namespace

void MfedchOptions::declare(OptionTable& table) {
  add_components(table, n_components,
                 "64, or 256 for solver=stochastic, or as many as the data allows");
  table.add("solver", solver, {"auto", "anchored", "stochastic", "paper"},
            "anchored keeps its accuracy with few rows. stochastic retrieves across views, and has "
            "no anchor, whiten_start or smoothing. auto is stochastic for 500 or more rows of "
            "wide, dense views, unless one of those or tol is set. paper is Algorithm 1, for "
            "reproducing the paper; it ignores anchor, whiten_start, smoothing and batch_size, and "
            "with it auto means none for scale, damping and unit_rows.");
  table.add(
      "sample_loss", sample_loss,
      {"cmc", "simclr", "moco", "invp", "mochi", "pcl", "hcsc", "byol", "simsiam", "instdisc",
       "pirl"},
      "The sample-level head. All but cmc are our adaptations of image losses to linear views.");
  table
      .add("tau_sample", tau_sample,
           "Temperature of the sample-level head. auto is 0.3, or 0.07 for solver=stochastic.")
      .between(0.001, 1e6)
      .grid({0.1, 0.3, 1.0, 10.0});
  table.add("tau_structure", tau_structure, "Temperature of the structural head.")
      .between(0.001, 1e6)
      .grid({0.1, 1.0, 10.0});
  table
      .add("structure_weight", structure_weight,
           "Weight of the structural head; 0 turns it off. auto is 1, or 0 for solver=stochastic.")
      .at_least(0)
      .grid({0.0, 1.0, 3.0});
  table.add("alpha", alpha, "Weight of the reconstruction error in the structural head.").above(0);
  table.add("beta", beta, "Weight of the size of W in the structural head.").above(0);
  table.add("anchor", anchor, "Pull towards the starting weights. auto is 8.")
      .at_least(0)
      .grid({0.1, 0.5, 2.0, 8.0, 32.0});
  table.add(
      "whiten_start", whiten_start,
      "Whether the principal components that the start aligns the views with all count equally.");
  table
      .add("smoothing", smoothing,
           "After training, shrinks the directions along which neighbouring rows differ. It helps "
           "classification, and costs some cross-view retrieval. auto is 0.5.")
      .at_least(0)
      .grid({0.0, 0.5, 2.0});
  table
      .add("batch_size", batch_size,
           "Above this many rows, negatives come from a row's own block of at most this many. auto "
           "is 2048, or 512 for solver=stochastic.")
      .between(2, 1 << 20);
  table
      .add("max_iter", max_iter,
           "The most steps of the optimiser. auto is 100, or the batches of 20 passes for "
           "solver=stochastic.")
      .at_least(0);
  table
      .add("tol", tol,
           "Stop when a step moves the loss by less. auto is 1e-5, or 1e-3 for solver=paper. "
           "Losses after simclr always take max_iter steps. For solver=stochastic it is the "
           "held-out recall that a pass must gain, and auto is 0.02.")
      .at_least(0);
  table
      .add("learning_rate", learning_rate,
           "The step size. auto is 0.001 for solver=paper, at most 0.5 for solver=stochastic, and "
           "0.02 of the weights' length for the "
           "losses after simclr. L-BFGS has none.")
      .above(0);
  table
      .add("momentum", momentum,
           "How slowly the keys of moco, mochi, pcl, hcsc and byol follow the weights.")
      .between(0, 1);
}

Method MfedchOptions::method() {
  Method mfedch = make_method(
      fit_mfedch,
      {.class_name = "MFEDCH",
       .summary =
           "Two contrastive heads: one aligns the samples across views, one their structure.",
       .source = "Zhang et al. 2023, arXiv:2302.03932; the anchored solver is ours"});
  mfedch.nested = false;
  mfedch.adjust = [](const Settings& settings, CommonOptions& common) {
    if (from_settings<MfedchOptions>(settings).solver == Solver::paper) {
      common.scale = common.scale == Scale::automatic ? Scale::none : common.scale;
    } else {
      common.damping = common.damping.value_or(0.1);
      common.unit_rows =
          common.unit_rows == UnitRows::automatic ? UnitRows::views : common.unit_rows;
    }
  };
  return mfedch;
}

}  // namespace viewfold
