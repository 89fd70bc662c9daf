#include "viewfold/distributed.hpp"

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "contrastive/anchored_solver.hpp"
#include "contrastive/stochastic_solver.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "fit/checks.hpp"
#include "fit/partial_state.hpp"
#include "fit/registry.hpp"

namespace viewfold {

BlockSum answer(const BlockRequest& request, const Views& rows, const std::vector<Index>& sizes,
                const Control& control) {
  const RunScope scope(control);
  check_shapes({.views = rows});
  Index width = 0;
  for (const View& view : rows) {
    width += view.cols();
  }
  const Index count = rows.front().rows();
  if (width != request.mean.size() || width != request.scale.size() ||
      width != request.weights.rows() || request.weights.cols() < 1 || sizes.empty() ||
      *std::min_element(sizes.begin(), sizes.end()) < 1 ||
      std::accumulate(sizes.begin(), sizes.end(), Index{0}) != count) {
    fail("these {} rows of {} columns do not match the request or the block sizes", count, width);
  }
  const std::vector<Step> steps =
      steps_for(from_settings<CommonOptions>(request.settings).preprocess, rows);
  std::vector<ScaledView> views;
  Index first = 0;
  for (const View& view : rows) {
    views.push_back(preprocessed(
        {request.mean.segment(first, view.cols()), request.scale.segment(first, view.cols()),
         steps.empty() ? Step::none : steps[views.size()]},
        view));
    first += view.cols();
  }
  const Blocks blocks(std::move(views), {index_run(0, count), sizes});
  return sum_over_blocks(blocks, request.task, request.weights,
                         from_settings<MfedchOptions>(request.settings), request.total_rows);
}

Model fit_mfedch_remotely(const PartialFit& moments, const Settings& settings,
                          const std::function<BlockSum(const BlockRequest&)>& ask,
                          const Control& control, const RowSource& source) {
  const RunScope scope(control);
  const auto solve = [&](TrainingSet& data, const Settings& resolved) {
    const auto options = from_settings<MfedchOptions>(resolved);
    if (options.solver == Solver::paper || has_moving_targets(options.sample_loss)) {
      fail(
          "only solver=anchored or stochastic with sample_loss cmc or simclr can be distributed, "
          "or fitted in pieces");
    }
    if (source.fetch && source.rows > 1 && is_stochastic(data.views(), data.rows(), options)) {
      return solve_stochastic(data, options, source);
    }
    if (options.solver == Solver::stochastic) {
      fail("solver=stochastic needs a source of two or more rows");
    }
    const auto remote = [&](BlockTask task, const std::vector<ScaledView>& views,
                            ConstBlock weights) {
      BlockRequest request{
          task, resolved, data.rows(), Vector(weights.rows()), joined_scales(views), weights};
      // A worker's views need not have names.
      std::string steps;
      for (std::size_t m = 0; m < data.view_count(); ++m) {
        steps += fmt::format("{}{}", m > 0 ? "," : "",
                             kStepNames.at(static_cast<int>(data.preprocessor(m).step)));
      }
      request.settings["preprocess"] = steps;
      Index first = 0;
      for (const ScaledView& view : views) {
        request.mean.segment(first, view.cols()) = view.mean();
        first += view.cols();
      }
      BlockSum sum = ask(request);
      const Index rows = task == BlockTask::loss_and_gradient ? weights.rows() : weights.cols();
      if (sum.matrix.rows() != rows || sum.matrix.cols() != weights.cols()) {
        fail("the workers' answer has the wrong shape");
      }
      return sum;
    };
    return solve_anchored(data, options, remote);
  };
  return moments.state().fit(find_method(MfedchOptions::kMethod), settings, solve);
}

Model fit_mfedch_on_sample(const PartialFit& moments, const Settings& settings, const Views& sample,
                           const Control& control) {
  check_shapes({.views = sample});
  const Index rows = sample.front().rows();
  const Index block_rows =
      from_settings<MfedchOptions>(settings).batch_size.value_or(kMfedchBlockRows);
  const BlockPlan plan = plan_blocks(rows, block_rows, from_settings<CommonOptions>(settings).seed);
  Views dealt;
  const auto ask = [&](const BlockRequest& request) {
    if (dealt.empty()) {
      dealt = take_rows(sample, plan.order);
    }
    // The sample's blocks stand for those of all the rows.
    const double factor = static_cast<double>(ceil_div(request.total_rows, block_rows)) /
                          static_cast<double>(plan.sizes.size());
    const BlockSum sum = answer(request, dealt, plan.sizes);
    return BlockSum{factor * sum.loss, factor * sum.matrix};
  };
  const auto fetch = [&](const std::vector<Index>& chosen) { return take_rows(sample, chosen); };
  return fit_mfedch_remotely(moments, settings, ask, control, {rows, fetch});
}

}  // namespace viewfold
