#pragma once

#include <memory>
#include <span>

#include "base/parallel.hpp"
#include "viewfold/labels.hpp"
#include "viewfold/view.hpp"

namespace viewfold {

/// Some rows of a view: a run, or a list that lives elsewhere.
class RowSet {
 public:
  RowSet(Range run) : run_(run) {}
  RowSet(std::span<const Index> list) : run_{0, std::ssize(list)}, list_(list.data()) {}
  RowSet(const std::vector<Index>& list) : RowSet(std::span(list)) {}

  [[nodiscard]] Index size() const { return run_.count; }
  [[nodiscard]] bool is_list() const { return list_ != nullptr; }
  [[nodiscard]] Index operator[](Index position) const {
    return list_ != nullptr ? list_[run_.first + position] : run_.first + position;
  }
  [[nodiscard]] RowSet part(Range positions) const {
    RowSet result = *this;
    result.run_ = {run_.first + positions.first, positions.count};
    return result;
  }

 private:
  Range run_;
  const Index* list_ = nullptr;
};

/// Z = (X - mean) * scale, read a few rows at a time and never stored as a whole. The methods see
/// the data through this alone, so layout, precision and sparsity are handled once. T is the
/// precision of the arithmetic, whatever the storage.
class ScaledView {
 public:
  /// For sparse views, Z = entries - 1 offset^T.
  struct Shifted {
    SparseMatrix entries;
    Vector offset;
  };

  ScaledView() = default;
  ScaledView(View view, Vector mean, Vector scale);
  /// For numbers that need no centring or scaling.
  explicit ScaledView(const View& view);

  [[nodiscard]] Index rows() const { return view_.rows(); }
  [[nodiscard]] Index cols() const { return mean_.size(); }
  [[nodiscard]] RowSet all_rows() const { return Range{0, rows()}; }
  [[nodiscard]] const View& source() const { return view_; }
  [[nodiscard]] const Vector& mean() const { return mean_; }
  [[nodiscard]] const Vector& scale() const { return scale_; }
  /// Null for a dense view.
  [[nodiscard]] const Shifted* sparse() const { return sparse_.get(); }
  [[nodiscard]] ScaledView times(double factor) const { return {view_, mean_, scale_ * factor}; }

  /// How many rows to load at once so that they stay in cache.
  [[nodiscard]] Index block_rows() const;

  /// out = Z[rows]
  template <class T>
  void load(RowSet rows, BlockOf<T> out) const;
  [[nodiscard]] Matrix load(RowSet rows) const;

  /// Per row of Z, its squared length.
  [[nodiscard]] Vector row_squares() const;

  /// out = Z[rows] weights
  template <class T>
  void project(RowSet rows, ConstBlockOf<T> weights, BlockOf<T> out) const;
  [[nodiscard]] Matrix project(ConstBlock weights) const;

  /// out += Z[rows]^T scores
  template <class T>
  void back_project(RowSet rows, ConstBlockOf<T> scores, BlockOf<T> out) const;
  /// Z[rows]^T scores, on all threads and summed in float64.
  template <class T = double>
  [[nodiscard]] Matrix back_projection(RowSet rows,
                                       std::type_identity_t<ConstBlockOf<T>> scores) const;

  /// The given rows of mix Z.
  [[nodiscard]] Matrix combine(const SparseMatrix& mix, Range rows) const;

  /// Z^T other, for views that are both centred.
  [[nodiscard]] Matrix cross_product(const ScaledView& other) const;

  /// Z Z^T, from float32 products if `single`.
  [[nodiscard]] Matrix outer_gram(bool single) const;

 private:
  template <class T>
  void load_columns(RowSet rows, Range columns, BlockOf<T> out) const;
  void add_mixed_row(const SparseMatrix& mix, Index row, Block out) const;
  template <class T>
  [[nodiscard]] Matrix dense_outer_gram() const;

  View view_;
  Vector mean_;
  Vector scale_;
  std::shared_ptr<const Shifted> sparse_;
};

/// out += weight * (row `row` of `matrix`)
template <class T>
void add_sparse_row(const SparseMatrix& matrix, Index row, double weight, T* out) {
  for (std::int64_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
    out[matrix.columns[at]] += static_cast<T>(weight * matrix.values[at]);
  }
}

/// The share of the entries that are stored.
inline double density(const SparseMatrix& matrix) {
  return static_cast<double>(matrix.values.size()) /
         static_cast<double>(matrix.rows() * matrix.cols);
}

/// A row per class with a 1 for each of its samples: the `mix` that sums the classes.
SparseMatrix class_membership(const Labels& labels);

/// Whether products of this many multiply-adds on the view should run in float32: it is stored so,
/// and they are large enough for the speed to matter.
bool use_float32(const View& view, double work);

}  // namespace viewfold
