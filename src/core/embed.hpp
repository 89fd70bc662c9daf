#pragma once

#include "core/scaled_view.hpp"
#include "viewfold/model.hpp"

namespace viewfold {

/// Applies one view's part of a model to rows that were scaled by its mean and scale.
class Embedder {
 public:
  Embedder(const Model& model, std::size_t view, ScaledView rows);

  void embed(RowSet rows, Block out) const;
  [[nodiscard]] Matrix embed(RowSet rows) const;

 private:
  const ViewModel* model_;
  bool unit_rows_;
  double zero_length_;
  ScaledView rows_;
  MatrixF single_weights_;  // set when the products are to run in float32
};

/// exp(-|z - landmark|^2 / bandwidth), with a row per given row and a column per landmark.
Matrix gaussian_kernel(ConstBlock rows, ConstBlock landmarks, double bandwidth);

/// Scales each row to length 1 and returns the factors. A row no longer than `least` becomes 0.
template <class T>
VectorOf<T> normalise_rows(BlockOf<T> rows, double least);

/// How many rows to make dense at a time for a kernel, so that a wide sparse view never is.
Index kernel_block_rows(Index cols);

}  // namespace viewfold
