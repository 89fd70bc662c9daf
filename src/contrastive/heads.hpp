#pragma once

#include <array>

#include "base/parallel.hpp"
#include "contrastive/batch.hpp"
#include "contrastive/consensus.hpp"
#include "viewfold/methods/mfedch.hpp"

// Each head adds to the batch's gradient and returns its share of the loss.
namespace viewfold {

// What empty options stand for. The stochastic solver fills in its own first.
inline constexpr Index kMfedchComponents = 64;
inline constexpr double kMfedchTau = 0.3;
inline constexpr double kMfedchStructureWeight = 1;
inline constexpr double kMfedchAnchor = 8;
inline constexpr double kMfedchSmoothing = 0.5;
inline constexpr Index kMfedchBlockRows = 2048;
inline constexpr Index kMfedchSteps = 100;

/// The sum over ordered pairs of views of NCE(Z_m, Z_v).
template <class T>
double cmc_head(Batch<T>& batch, double temperature);

/// As CMC, with the other rows of the anchor's own view among the negatives.
template <class T>
double simclr_head(Batch<T>& batch, double temperature);

/// The structural head, with each W_m the ridge solution, which is never formed.
template <class T>
double structure_head(Batch<T>& batch, const MfedchOptions& options);

/// `sample_head(batch)`, and the structural head in precision T. Side by side, each one's serial
/// steps overlap the other's kernel.
template <class T, class Outer, class SampleHead>
double both_heads(Batch<Outer>& batch, const MfedchOptions& options, SampleHead sample_head) {
  if (options.structure_weight == 0) {
    return sample_head(batch);
  }
  Batch<T> second = batch.template cast<T>();
  const auto structure = [&](Batch<T>& own) { return structure_head(own, options); };
  std::array<double, 2> losses{};
  parallel_for(2, [&](Index head) {
    losses.at(head) = head == 0 ? sample_head(batch) : over_pairs<T>(second, structure);
  });
  for (std::size_t m = 0; m < batch.z.size(); ++m) {
    batch.gradient[m] += second.gradient[m].template cast<Outer>();
  }
  return losses[0] + losses[1];
}

/// Both heads, for the sample losses that are plain functions of the weights.
template <class T>
double fixed_heads(Batch<T>& batch, const MfedchOptions& options) {
  const auto head = options.sample_loss == SampleLoss::simclr ? simclr_head<T> : cmc_head<T>;
  return both_heads<T>(batch, options, [&](Batch<T>& own) {
    return over_pairs<T>(
        own, [&](Batch<T>& pair) { return head(pair, options.tau_sample.value_or(kMfedchTau)); });
  });
}

}  // namespace viewfold
