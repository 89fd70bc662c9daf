#pragma once

#include <functional>
#include <optional>

#include "data/scaled_view.hpp"
#include "model/kernel.hpp"
#include "viewfold/model.hpp"

namespace viewfold {

/// Applies one view's part of a model to rows that have been preprocessed.
class Embedder {
 public:
  Embedder(const Model& model, std::size_t view, ScaledView rows);
  /// For rows that `weights`, in place of the view's own map, take to its scores.
  Embedder(const Model& model, const Matrix& weights, ScaledView rows);

  /// Leaves out the scaling of rows to length 1, as a head does.
  Embedder& without_unit_rows() {
    unit_rows_ = false;
    return *this;
  }

  void embed(RowSet rows, Block out) const;
  [[nodiscard]] Matrix embed(RowSet rows) const;

 private:
  void keep_weighted_columns();

  std::shared_ptr<const Matrix> kept_weights_;  // of the columns that a sparse model reads
  const Matrix* weights_;
  bool unit_rows_;
  double zero_length_;
  ScaledView rows_;
  std::optional<LandmarkKernel> kernel_;
  const Vector* kernel_offset_ = nullptr;
  const Matrix* frequencies_ = nullptr;
  MatrixF single_weights_;  // set when the products are to run in float32
};

/// Rows as the view's map takes them. Without `fill`, missing values are left as NaN.
ScaledView rows_for(const ViewModel& view, const View& rows, bool fill);

/// Runs `attempt` without filling, and again with it if it says that its output was not finite. NaN
/// carries through a linear map, so complete data is spared a search for it. Refuses infinity.
void filling_if_needed(const Model& model, const Views& matched,
                       const std::function<bool(bool fill)>& attempt);

/// Replaces the NaN of a row that lacks a view: by the mean of its other views where the method
/// aligns them, and otherwise by zero.
void fill_absent(const Model& model, std::vector<Matrix>& embeddings);

}  // namespace viewfold
