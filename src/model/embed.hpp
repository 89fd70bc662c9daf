#pragma once

#include <optional>

#include "data/scaled_view.hpp"
#include "model/kernel.hpp"
#include "viewfold/model.hpp"

namespace viewfold {

/// Applies one view's part of a model to rows that were scaled by its mean and scale.
class Embedder {
 public:
  Embedder(const Model& model, std::size_t view, ScaledView rows);
  /// For rows that `weights`, in place of the view's own map, take to its scores.
  Embedder(const Model& model, const Matrix& weights, ScaledView rows);

  void embed(RowSet rows, Block out) const;
  [[nodiscard]] Matrix embed(RowSet rows) const;

 private:
  const Matrix* weights_;
  bool unit_rows_;
  double zero_length_;
  ScaledView rows_;
  std::optional<LandmarkKernel> kernel_;
  const Vector* kernel_offset_ = nullptr;
  MatrixF single_weights_;  // set when the products are to run in float32
};

}  // namespace viewfold
