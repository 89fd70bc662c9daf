#pragma once

#include <vector>

#include "base/parallel.hpp"
#include "data/column_stats.hpp"

namespace viewfold {

/// Whether a method reads the products between different views.
enum class Cross : bool { unused, used };

/// Count, means and centred cross-products of the concatenated views, in the data's own units.
/// Blocks, streamed chunks and the parts of a cluster all merge through the same pairwise formula.
struct Moments {
  std::vector<ColumnStats> views;
  Matrix products;      ///< the lower triangle
  bool single = false;  ///< whether any of the products were taken in float32

  Cross cross = Cross::used;  ///< if unused, those products are NaN

  enum class Precision : bool { as_stored, float64 };

  /// One pass over the rows, which also yields the column statistics.
  static Moments of(const Views& views, Precision precision = Precision::as_stored);

  /// The same without the products between views.
  static Moments within(const Views& views, Precision precision);

  void merge(const Moments& other);

  [[nodiscard]] Index count() const { return views.empty() ? 0 : views.front().count; }

  /// Z^T Z, in full, for the centred columns times `factors`.
  [[nodiscard]] Matrix gram(const Vector& factors) const;
};

/// Where each of several blocks of these widths lies when they stand side by side.
std::vector<Range> side_by_side(const std::vector<Index>& widths);

}  // namespace viewfold
