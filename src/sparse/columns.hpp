#pragma once

#include <span>
#include <vector>

#include "data/scaled_view.hpp"

namespace viewfold {

/// A vector that is zero but on a few columns. A column that is listed twice has the sum.
struct SparseWeights {
  std::vector<Index> columns;
  std::vector<double> values;

  /// For two whose columns rise.
  [[nodiscard]] double dot(const SparseWeights& other) const;
};

/// Products of a scaled view Z with one vector, which cost only as much as the columns they use.
class Columns {
 public:
  /// `squares` holds each column's sum of squares.
  Columns(ScaledView view, const Vector& squares);

  [[nodiscard]] const ScaledView& view() const { return view_; }
  /// Those that are not constant.
  [[nodiscard]] const std::vector<Index>& varying() const { return varying_; }
  /// The length of the longest column.
  [[nodiscard]] double longest() const { return longest_; }

  /// Z weights
  [[nodiscard]] Vector times(const SparseWeights& weights) const;
  [[nodiscard]] Vector times(const Vector& weights) const;

  /// Z^T scores
  [[nodiscard]] Vector products(const Vector& scores) const;
  /// Its entries at `chosen`.
  [[nodiscard]] Vector products(const Vector& scores, const std::vector<Index>& chosen) const;

 private:
  ScaledView view_;
  const double* by_row_ = nullptr;  // the numbers of a dense float64 view that lies row by row
  Index row_stride_ = 0;
  SparseMatrix by_column_;  // the entries of a sparse view
  std::vector<Index> varying_;
  double longest_;
};

}  // namespace viewfold
