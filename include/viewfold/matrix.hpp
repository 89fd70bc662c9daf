#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

namespace viewfold {

using Index = Eigen::Index;

/// Rows are samples, so every matrix is row-major.
template <class T>
using MatrixOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Matrix = MatrixOf<double>;
using MatrixF = MatrixOf<float>;

template <class T>
using VectorOf = Eigen::Matrix<T, Eigen::Dynamic, 1>;
using Vector = VectorOf<double>;

/// A matrix or a rectangular part of one, without a copy.
template <class T>
using BlockOf = Eigen::Ref<MatrixOf<T>>;
template <class T>
using ConstBlockOf = Eigen::Ref<const MatrixOf<T>>;
using Block = BlockOf<double>;
using ConstBlock = ConstBlockOf<double>;

/// Compressed sparse rows. Row i owns entries [starts[i], starts[i + 1]), with rising columns.
struct SparseMatrix {
  Index cols = 0;
  std::vector<std::int64_t> starts{0};
  std::vector<std::int32_t> columns;
  std::vector<double> values;

  [[nodiscard]] Index rows() const { return static_cast<Index>(starts.size()) - 1; }
};

struct SparseEntry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

enum class Duplicates : std::uint8_t { sum, max };

/// Entries may come in any order. Throws InputError for one outside the shape.
SparseMatrix sparse_from_entries(Index rows, Index cols, const std::vector<SparseEntry>& entries,
                                 Duplicates duplicates = Duplicates::sum);

SparseMatrix transposed(const SparseMatrix& matrix);

}  // namespace viewfold
