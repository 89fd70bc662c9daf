#pragma once

#include <functional>
#include <vector>

#include "graph/graphs.hpp"
#include "training/method.hpp"

namespace viewfold {

/// The views in orthonormal coordinates X_m in which each has full column rank, stacked into
/// `width()` dimensions. The closed-form methods build their matrices here, so none of them meets a
/// constant, duplicated or surplus column.
class RowSpace {
 public:
  /// The space for a method with this shrinkage. Moments square the condition number, which only
  /// matters when next to nothing is shrunk; then an ill-conditioned view gets a second pass.
  static const RowSpace& of(TrainingSet& data, const PerView& shrinkage = {},
                            Cross cross = Cross::used);

  RowSpace(TrainingSet& data, bool exact, Cross cross);

  [[nodiscard]] TrainingSet& data() const { return *data_; }
  [[nodiscard]] double rows() const { return static_cast<double>(data_->rows()); }
  [[nodiscard]] std::size_t view_count() const { return frames_.size(); }
  [[nodiscard]] Range columns(std::size_t m) const { return columns_[m]; }
  [[nodiscard]] Index rank(std::size_t m) const { return columns_[m].count; }
  [[nodiscard]] Index width() const { return columns_.back().end(); }

  /// Block (m, v) of a width x width matrix.
  [[nodiscard]] Block block(Matrix& matrix, std::size_t m, std::size_t v) const;
  [[nodiscard]] ConstBlock block(const Matrix& matrix, std::size_t m, std::size_t v) const;

  /// X^T X, and its block X_m^T X_v. Only with Cross::used may m and v differ.
  [[nodiscard]] const Matrix& gram() const { return *gram_; }
  [[nodiscard]] Matrix gram(std::size_t m, std::size_t v) const;

  /// X_m^T graph X_v. With m = v the graph must be symmetric.
  [[nodiscard]] Matrix through(std::size_t m, const Graph& graph, std::size_t v) const;
  /// (left X_m)^T (right X_v)
  [[nodiscard]] Matrix through(const Graph& left, std::size_t m, const Graph& right,
                               std::size_t v) const;

  /// X_m weights, and X_m^T scores.
  [[nodiscard]] Matrix project(std::size_t m, ConstBlock weights) const;
  [[nodiscard]] Matrix back_project(std::size_t m, ConstBlock scores) const;

  [[nodiscard]] const Vector& class_counts() const;
  /// Row k is the sum of the rows of class k.
  [[nodiscard]] const Matrix& class_sums() const;
  /// The sum over classes of weights(k) sum_k^T sum_k.
  [[nodiscard]] Matrix class_scatter(const Vector& weights) const;
  /// X_m^T diag(the weight of each row's class) X_v
  [[nodiscard]] Matrix weighted_by_class(std::size_t m, const Vector& weights, std::size_t v) const;
  /// X^T U X, where U averages over each class.
  [[nodiscard]] const Matrix& between_class() const;
  /// F, with a row per class, for which that is F^T F.
  [[nodiscard]] Matrix between_factor() const;
  /// X_m^T (I - U) X_m
  [[nodiscard]] Matrix within_class(std::size_t m) const;

  using DiagonalBlock = std::function<Matrix(std::size_t m)>;
  using CrossBlock = std::function<Matrix(std::size_t m, std::size_t v)>;

  /// The symmetric matrix with these blocks; `cross` is asked for m < v. Null gives zeros.
  [[nodiscard]] Matrix assemble(const DiagonalBlock& diagonal, const CrossBlock& cross) const;

  /// As TrainingSet::cached, for what is stated in this space's coordinates.
  template <class T, class Make>
  const T& cached(const std::string& name, const std::vector<double>& key, Make make) const {
    return data_->cached<T>(name_ + ": " + name, key, make);
  }

  /// Cuts stacked directions by view and expresses them on the scaled columns.
  [[nodiscard]] Solution solution(const Matrix& directions) const;

 private:
  /// X_m = rows * basis, and rows = compact view * rotation. Empty stands for the identity.
  struct Frame {
    ScaledView rows;
    Matrix basis;
    Matrix rotation;
  };

  [[nodiscard]] Matrix in_basis(std::size_t m, Matrix product) const;
  [[nodiscard]] Matrix in_bases(std::size_t m, Matrix product, std::size_t v) const;
  [[nodiscard]] Matrix on_rows(std::size_t m, ConstBlock weights) const;

  TrainingSet* data_;
  std::string name_;
  std::vector<Frame> frames_;
  std::vector<Range> columns_;
  std::shared_ptr<const Matrix> gram_;
  mutable Vector class_counts_;
  mutable Matrix class_sums_;
  mutable Matrix between_class_;
};

/// The total scatter less the between-class scatter F^T F.
Matrix within_scatter(Matrix total, ConstBlock between_factor);

}  // namespace viewfold
