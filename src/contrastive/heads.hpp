#pragma once

#include <vector>

#include "viewfold/methods/mfedch.hpp"

namespace viewfold {

/// One block of samples: per view, the embedded rows at unit length, and the gradient of the loss
/// with respect to them. Each head adds to the gradient and returns its share of the loss.
template <class T>
struct Batch {
  std::vector<MatrixOf<T>> z;
  std::vector<MatrixOf<T>> gradient;

  [[nodiscard]] Index rows() const { return z.front().rows(); }
};

/// The sum over ordered pairs of views of NCE(Z_m, Z_v).
template <class T>
double cmc_head(Batch<T>& batch, double temperature);

/// As CMC, with the other rows of the anchor's own view among the negatives.
template <class T>
double simclr_head(Batch<T>& batch, double temperature);

/// The structural head, with each W_m the ridge solution, which is never formed.
template <class T>
double structure_head(Batch<T>& batch, const MfedchOptions& options);

/// Takes a gradient with respect to unit rows back to the rows before `factors` scaled them.
template <class T>
void through_normalisation(const MatrixOf<T>& unit, const VectorOf<T>& factors,
                           MatrixOf<T>& gradient);

}  // namespace viewfold
