#include "viewfold/view.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "linalg/large.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

template <class T>
std::pair<View::Data, std::shared_ptr<const void>> adopt(MatrixOf<T> matrix) {
  auto owner = std::make_shared<const MatrixOf<T>>(std::move(matrix));
  return {dense_data<T>(*owner), owner};
}

void check_structure(const SparseMatrix& matrix) {
  if (matrix.cols < 0 || matrix.starts.empty() || matrix.starts.front() != 0 ||
      matrix.starts.back() != std::ssize(matrix.columns) ||
      matrix.values.size() != matrix.columns.size() ||
      !std::is_sorted(matrix.starts.begin(), matrix.starts.end())) {
    fail("a sparse matrix's row starts do not match its entries");
  }
  for (Index row = 0; row < matrix.rows(); ++row) {
    std::int32_t previous = -1;
    for (std::int64_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      if (matrix.columns[at] <= previous || matrix.columns[at] >= matrix.cols) {
        fail("row {} of a sparse matrix has column indices out of order or out of range", row + 1);
      }
      previous = matrix.columns[at];
    }
  }
}

void check_indices(std::span<const Index> chosen, Index bound, std::string_view what) {
  for (const Index index : chosen) {
    if (index < 0 || index >= bound) {
      fail("index {} is outside the view's {} {}", index, bound, what);
    }
  }
}

template <class T, class Entry>
View tabulate(const DenseData<T>& /*like*/, Index rows, Index cols, Entry entry) {
  MatrixOf<T> result(rows, cols);
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col) {
      result(row, col) = entry(row, col);
    }
  }
  return result;
}

template <class T>
View copied_rows(const DenseData<T>& dense, std::span<const Index> chosen) {
  MatrixOf<T> result;
  if constexpr (std::is_same_v<T, double>) {
    result = large_matrix(std::ssize(chosen), dense.cols);
  } else {
    result.resize(std::ssize(chosen), dense.cols);
  }
  for (Index row = 0; row < result.rows(); ++row) {
    for (Index col = 0; dense.col_stride != 1 && col < dense.cols; ++col) {
      result(row, col) = dense(chosen[row], col);
    }
    if (dense.col_stride == 1) {
      std::copy_n(dense.values + (chosen[row] * dense.row_stride), dense.cols,
                  result.row(row).data());
    }
  }
  return result;
}

}  // namespace

View::View(Matrix matrix, std::string view_name) : name(std::move(view_name)) {
  std::tie(data_, owner_) = adopt(std::move(matrix));
}

View::View(MatrixF matrix, std::string view_name) : name(std::move(view_name)) {
  std::tie(data_, owner_) = adopt(std::move(matrix));
}

View::View(SparseMatrix matrix, std::string view_name) : name(std::move(view_name)) {
  check_structure(matrix);
  auto owner = std::make_shared<const SparseMatrix>(std::move(matrix));
  data_ = owner.get();
  owner_ = std::move(owner);
}

View::View(DenseData<float> data, std::shared_ptr<const void> owner)
    : data_(data), owner_(std::move(owner)) {}

View::View(DenseData<double> data, std::shared_ptr<const void> owner)
    : data_(data), owner_(std::move(owner)) {}

const SparseMatrix* View::sparse() const {
  const auto* matrix = std::get_if<const SparseMatrix*>(&data_);
  return matrix != nullptr ? *matrix : nullptr;
}

Index View::rows() const {
  if (absent()) {
    return 0;
  }
  return is_sparse() ? sparse()->rows()
                     : with_dense(*this, [](const auto& dense) { return dense.rows; });
}

Index View::cols() const {
  if (absent()) {
    return 0;
  }
  return is_sparse() ? sparse()->cols
                     : with_dense(*this, [](const auto& dense) { return dense.cols; });
}

View View::named_like_this(View other) const {
  other.name = name;
  other.feature_names = feature_names;
  other.source_columns = source_columns;
  other.stand_in = stand_in;
  return other;
}

View View::take_rows(std::span<const Index> chosen) const {
  if (absent()) {
    return *this;
  }
  check_indices(chosen, rows(), "rows");
  View part =
      is_sparse()
          ? View(viewfold::take_rows(*sparse(), chosen))
          : with_dense(*this, [&](const auto& dense) { return copied_rows(dense, chosen); });
  if (covariates) {
    part.covariates = std::make_shared<const Covariates>(viewfold::take_rows(*covariates, chosen));
  }
  return named_like_this(std::move(part));
}

View View::take_columns(std::span<const Index> chosen) const {
  if (absent()) {
    return *this;
  }
  check_indices(chosen, cols(), "columns");
  View result = is_sparse() ? transposed().take_rows(chosen).transposed()
                            : with_dense(*this, [&](const auto& dense) {
                                return tabulate(
                                    dense, dense.rows, std::ssize(chosen),
                                    [&](Index row, Index col) { return dense(row, chosen[col]); });
                              });
  result.name = name;
  result.covariates = covariates;
  for (const Index col : chosen) {
    if (!feature_names.empty()) {
      result.feature_names.push_back(feature_names.at(col));
    }
    if (!source_columns.empty()) {
      result.source_columns.push_back(source_columns.at(col));
    }
  }
  return result;
}

View View::row_range(Index first, Index count) const {
  if (absent()) {
    return *this;
  }
  if (first < 0 || count < 0 || first + count > rows()) {
    fail("rows [{}, {}) are outside the view's {} rows", first, first + count, rows());
  }
  if (is_sparse() || covariates) {
    return take_rows(index_run(first, count));
  }
  return named_like_this(with_dense(*this, [&](auto dense) {
    dense.values += first * dense.row_stride;
    dense.rows = count;
    return View(dense, owner_);
  }));
}

View View::transposed() const {
  if (absent()) {
    return *this;
  }
  View result =
      is_sparse() ? View(viewfold::transposed(*sparse())) : with_dense(*this, [&](auto dense) {
        std::swap(dense.rows, dense.cols);
        std::swap(dense.row_stride, dense.col_stride);
        return View(dense, owner_);
      });
  result.name = name;
  return result;
}

Matrix View::to_dense() const {
  require_memory(8.0 * static_cast<double>(rows()) * static_cast<double>(cols()),
                 "a dense copy of the view");
  Matrix result = Matrix::Zero(rows(), cols());
  for (Index row = 0; row < result.rows(); ++row) {
    for_each_in_row(*this, row, [&](Index col, double value) { result(row, col) = value; });
  }
  return result;
}

Views take_rows(const Views& views, std::span<const Index> chosen) {
  Views result;
  for (const View& view : views) {
    result.push_back(view.take_rows(chosen));
  }
  return result;
}

std::string view_name(const Views& views, std::size_t position) {
  return views[position].name.empty() ? fmt::format("view{}", position + 1) : views[position].name;
}

}  // namespace viewfold
