#include "contrastive/moving_targets.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "contrastive/optimisers.hpp"
#include "contrastive/targets.hpp"
#include "linalg/products.hpp"
#include "training/iterations.hpp"

namespace viewfold {
namespace {

constexpr double kUsualRate = 0.02;  // of the weights' length, per step
constexpr Index kStepsPerClustering = 20;

/// What one block of rows carries from step to step.
struct BlockState {
  Random random;
  std::vector<Matrix> bank;                     // the memory bank, per view or one for all
  std::vector<Matrix> bank_keys;                // the bank before this step moved it
  std::vector<std::vector<Prototypes>> levels;  // PCL and HCSC, per view
  Matrix predictor_gradient;                    // BYOL and SimSiam
};

/// Returns the bank, which starts as `rows` at unit length, and moves it half way towards them.
std::vector<Matrix> exchange_bank(std::vector<Matrix>& bank, const std::vector<Matrix>& rows) {
  if (bank.empty()) {
    bank = rows;
    std::ranges::for_each(bank, to_unit_rows<double>);
  }
  std::vector<Matrix> keys = bank;
  for (std::size_t m = 0; m < bank.size(); ++m) {
    bank[m] += rows[m];
  }
  std::ranges::for_each(bank, to_unit_rows<double>);
  return keys;
}

/// T is the precision of the softmax kernel. Neighbours, clusters and draws are chosen in float64.
template <class T>
class MovingLoss {
 public:
  MovingLoss(const Blocks& blocks, const Matrix& start, const MfedchOptions& options, Index seed)
      : blocks_(&blocks),
        options_(options),
        key_weights_(start),
        predictors_(Matrix::Identity(start.cols(), start.cols())
                        .replicate(std::ssize(blocks.columns()), 1)) {
    for (Index block = 0; block < blocks.count(); ++block) {
      states_.push_back({Random(seed, block + 1)});
    }
  }

  double operator()(Index block, Batch<double>& batch) {
    return both_heads<T>(batch, options_,
                         [&](Batch<double>& own) { return sample_head(block, own); });
  }

  /// Updates the momentum encoder after a step. `cosine_decay` falls from 1 to 0 over the fit.
  void advance(const Matrix& weights, double rate, double cosine_decay) {
    ++step_;
    const double update_rate = (1 - options_.momentum) * (is(SampleLoss::byol) ? cosine_decay : 1);
    key_weights_ += update_rate * (weights - key_weights_);
    if (predicts()) {
      Matrix gradient = Matrix::Zero(predictors_.rows(), predictors_.cols());
      for (const BlockState& state : states_) {
        gradient += state.predictor_gradient / static_cast<double>(states_.size());
      }
      predictor_optimiser_.step(predictors_, gradient, rate * std::sqrt(predictors_.rows()));
    }
  }

 private:
  [[nodiscard]] bool is(SampleLoss loss) const { return options_.sample_loss == loss; }
  [[nodiscard]] bool predicts() const { return is(SampleLoss::byol) || is(SampleLoss::simsiam); }

  double sample_head(Index block, Batch<double>& batch) {
    BlockState& state = states_[block];
    const std::vector<Matrix> keys = current_keys(block, batch);
    state.predictor_gradient.setZero(predictors_.rows(), predictors_.cols());
    Vector losses = Vector::Zero(std::ssize(batch.z));
    parallel_for(losses.size(), [&](Index m) {
      if (is(SampleLoss::instdisc)) {
        losses(m) = contrast(batch, m, keys.front(), 0, state);
        return;
      }
      for (Index v = 0; v < losses.size(); ++v) {
        if (has_many_views(keys.size()) ? v == m : v != m) {
          losses(m) += predicts() ? prediction(batch, m, keys[v], state)
                                  : contrast(batch, m, keys[v], v, state);
        }
      }
    });
    if (has_many_views(keys.size())) {
      const auto others = static_cast<double>(keys.size() - 1);
      losses *= others;
      state.predictor_gradient *= others;
      for (Matrix& gradient : batch.gradient) {
        gradient *= others;
      }
    }
    return losses.sum();
  }

  /// With many views, the keys at m are the unit sums of those of the other views.
  static std::vector<Matrix> pooled(std::vector<Matrix> keys) {
    if (has_many_views(keys.size())) {
      keys = sums_of_others(keys);
      std::ranges::for_each(keys, to_unit_rows<double>);
    }
    return keys;
  }

  std::vector<Matrix> current_keys(Index block, const Batch<double>& batch) {
    BlockState& state = states_[block];
    if (is(SampleLoss::simsiam)) {
      return pooled(batch.z);
    }
    if (is(SampleLoss::invp) || is(SampleLoss::pirl)) {
      state.bank_keys = exchange_bank(state.bank, batch.z);
      return pooled(state.bank_keys);
    }
    if (is(SampleLoss::instdisc)) {
      Matrix mean = Matrix::Zero(batch.rows(), batch.z.front().cols());
      for (const Matrix& view : batch.z) {
        mean += view / static_cast<double>(batch.z.size());
      }
      return exchange_bank(state.bank, {mean});
    }
    std::vector<Matrix> keys = pooled(blocks_->embed(block, key_weights_));
    if ((is(SampleLoss::pcl) || is(SampleLoss::hcsc)) && step_ % kStepsPerClustering == 0) {
      state.levels.resize(keys.size());
      // Every view gets the same draws, so that their order does not change the clusters.
      const Index seed = state.random.below(Index{1} << 31);
      parallel_for(std::ssize(keys), [&](Index m) {
        Random random(seed);
        state.levels[m] = cluster_levels(keys[m], is(SampleLoss::hcsc), random);
      });
    }
    state.random = Random(state.random.below(Index{1} << 62));  // fresh draws for this step
    return keys;
  }

  double prediction(Batch<double>& batch, std::size_t m, const Matrix& targets,
                    BlockState& state) const {
    const Index width = predictors_.cols();
    const Index first = static_cast<Index>(m) * width;
    const bool byol = is(SampleLoss::byol);
    return (byol ? 2 : 0) + add_prediction(batch.z[m], predictors_.middleRows(first, width),
                                           targets, byol ? 2 : 0.5, batch.gradient[m],
                                           state.predictor_gradient.middleRows(first, width));
  }

  double contrast(Batch<double>& batch, std::size_t m, const Matrix& keys, std::size_t v,
                  const BlockState& state) const {
    Random random = state.random;  // likewise the same for every pair of views
    std::vector<Contrast> terms;
    if (is(SampleLoss::mochi)) {
      terms.push_back(mixing_term(batch.z[m], keys, random));
    } else if (is(SampleLoss::pcl)) {
      terms = prototype_terms(keys, state.levels[v]);
    } else if (is(SampleLoss::hcsc)) {
      terms =
          selective_terms(keys, state.levels[v], options_.tau_sample.value_or(kMfedchTau), random);
    } else {
      terms.push_back(instance_term(keys));
    }
    if (is(SampleLoss::pirl)) {
      terms.push_back(instance_term(state.bank_keys[m]));
      terms.front().weight = terms.back().weight = 0.5;
    }
    if (is(SampleLoss::invp)) {
      terms.push_back(propagation_term(batch.z[m], keys));
    }
    double loss = 0;
    for (const Contrast& term : terms) {
      loss += add_contrast<T>(term, batch.z[m], options_.tau_sample.value_or(kMfedchTau),
                              batch.gradient[m]);
    }
    return loss;
  }

  const Blocks* blocks_;
  MfedchOptions options_;
  Matrix key_weights_;
  Matrix predictors_;  // d x d per view, stacked; they are discarded after the fit
  Adam predictor_optimiser_{Adam::Scaling::whole};
  std::vector<BlockState> states_;
  Index step_ = 0;
};

template <class T>
Summary run_schedule(const Blocks& blocks, Matrix& weights, const MfedchOptions& options,
                     Index seed) {
  MovingLoss<T> heads(blocks, weights, options, seed);
  const Objective objective = anchored_mean(
      [&](ConstBlock at) { return blocks.evaluate<double>(std::ref(heads), at); }, blocks.count(),
      weights, blocks.columns(), options.anchor.value_or(kMfedchAnchor));
  const double length = weights.norm();
  Adam optimiser(Adam::Scaling::whole);
  Matrix gradient(weights.rows(), weights.cols());
  Summary summary{.evaluations = options.max_iter.value_or(kMfedchSteps) + 1};
  IterationCallback callback(summary, "mfedch", options.max_iter.value_or(kMfedchSteps),
                             kScheduleDone);
  callback.start(objective(weights, gradient));
  for (Index step = 0; callback.running(); ++step) {
    const double done =
        static_cast<double>(step) / static_cast<double>(options.max_iter.value_or(kMfedchSteps));
    const double cosine_decay = (1 + std::cos(std::numbers::pi * done)) / 2;
    const double rate = options.learning_rate.value_or(kUsualRate) * cosine_decay;
    optimiser.step(weights, gradient, rate * length);
    heads.advance(weights, rate, cosine_decay);
    callback(objective(weights, gradient), false);
  }
  return summary;
}

}  // namespace

Summary follow_moving_targets(const Blocks& blocks, Matrix& weights, const MfedchOptions& options,
                              Index seed) {
  // Adam searches along no line, so a large softmax needs no float64 even for such views.
  constexpr Index kLargeBlock = 1000;
  const Index rows = blocks.views().front().rows();
  const Index batch_size = options.batch_size.value_or(kMfedchBlockRows);
  const bool single = std::min(rows, batch_size) >= kLargeBlock ||
                      heads_use_float32(blocks, rows, batch_size, weights.cols());
  return (single ? run_schedule<float> : run_schedule<double>)(blocks, weights, options, seed);
}

}  // namespace viewfold
