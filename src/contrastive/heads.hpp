#pragma once

#include "contrastive/batch.hpp"
#include "viewfold/methods/mfedch.hpp"

// Each head adds to the batch's gradient and returns its share of the loss.
namespace viewfold {

inline constexpr Index kMfedchComponents = 64;

/// The sum over ordered pairs of views of NCE(Z_m, Z_v).
template <class T>
double cmc_head(Batch<T>& batch, double temperature);

/// As CMC, with the other rows of the anchor's own view among the negatives.
template <class T>
double simclr_head(Batch<T>& batch, double temperature);

/// The structural head, with each W_m the ridge solution, which is never formed.
template <class T>
double structure_head(Batch<T>& batch, const MfedchOptions& options);

}  // namespace viewfold
