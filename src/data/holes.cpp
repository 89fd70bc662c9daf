#include "data/holes.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "data/dense.hpp"

namespace viewfold {
namespace {

void refuse_entry(const View& view, const std::string& name, Index row, Index col, double value) {
  fail("view '{}' has {} at row {}, column {} (counting from 1); {}", name,
       std::isnan(value) ? "NaN" : "infinity", row + 1,
       view.feature_names.empty() ? std::to_string(col + 1)
                                  : fmt::format("{} '{}'", col + 1, view.feature_names[col]),
       std::isnan(value) ? "fill in or remove such values" : "make it a number, or NaN if unknown");
}

template <class T>
bool all_finite(const T* values, Index count) {
  return (Eigen::Map<const VectorOf<T>>(values, count) * T{0}).sum() == 0;
}

template <class T>
View filled_dense(const DenseData<T>& data, const Vector& values) {
  require_memory(sizeof(T) * static_cast<double>(data.rows) * static_cast<double>(data.cols),
                 "filling the missing values of a view");
  MatrixOf<T> result(data.rows, data.cols);
  parallel_ranges(data.rows, 1 + ((Index{1} << 16) / data.cols), [&](Range rows) {
    for (Index row = rows.first; row < rows.end(); ++row) {
      for (Index col = 0; col < data.cols; ++col) {
        result(row, col) =
            std::isnan(data(row, col)) ? static_cast<T>(values(col)) : data(row, col);
      }
    }
  });
  return result;
}

template <class T>
bool row_is_finite(const DenseData<T>& data, Index row) {
  if (data.col_stride == 1) {
    return all_finite(data.values + (row * data.row_stride), data.cols);
  }
  for (Index col = 0; col < data.cols; ++col) {
    if (!std::isfinite(data(row, col))) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool is_finite(const View& view) {
  if (const SparseMatrix* matrix = view.sparse()) {
    return all_finite(matrix->values.data(), std::ssize(matrix->values));
  }
  if (view.absent()) {
    return true;
  }
  return with_dense(view, [&](const auto& data) {
    if (data.col_stride != 1 && data.row_stride == 1) {
      return is_finite(view.transposed());
    }
    std::atomic<bool> finite = true;
    parallel_ranges(data.rows, 1 + ((Index{1} << 18) / (data.cols + 1)), [&](Range rows) {
      for (Index row = rows.first; finite && row < rows.end(); ++row) {
        if (!row_is_finite(data, row)) {
          finite = false;
        }
      }
    });
    return finite.load();
  });
}

void require_finite(const View& view, const std::string& name) {
  for (Index row = is_finite(view) ? view.rows() : 0; row < view.rows(); ++row) {
    for_each_in_row(view, row, [&](Index col, double value) {
      if (!std::isfinite(value)) {
        refuse_entry(view, name, row, col, value);
      }
    });
  }
}

Holes Holes::of(const View& view, const std::string& name) {
  if (is_finite(view)) {
    return {};
  }
  Holes holes{.counts = Vector::Constant(view.cols(), static_cast<double>(view.rows())),
              .means = Vector::Zero(view.cols())};
  for (Index row = 0; row < view.rows(); ++row) {
    Index lacking = 0;
    for_each_in_row(view, row, [&](Index col, double value) {
      if (std::isinf(value)) {
        refuse_entry(view, name, row, col, value);
      }
      const bool known = !std::isnan(value);
      lacking += known ? 0 : 1;
      holes.counts(col) -= known ? 0 : 1;
      holes.means(col) += known ? value : 0;
    });
    if (lacking == view.cols()) {
      holes.absent.push_back(row);
    } else {
      holes.missing.cells += lacking;
    }
  }
  holes.means.array() /= holes.counts.array().max(1);
  if (view.is_float32()) {
    holes.means = holes.means.cast<float>().cast<double>();
  }
  holes.missing.rows = std::ssize(holes.absent);
  holes.missing.columns = (holes.counts.array() == 0).count();
  return holes;
}

View filled(const View& view, const Vector& values) {
  if (!view.is_sparse()) {
    return view.named_like_this(
        with_dense(view, [&](const auto& data) { return filled_dense(data, values); }));
  }
  SparseMatrix matrix = *view.sparse();
  for (std::size_t at = 0; at < matrix.values.size(); ++at) {
    if (std::isnan(matrix.values[at])) {
      matrix.values[at] = values(matrix.columns[at]);
    }
  }
  return view.named_like_this(std::move(matrix));
}

Missing missing_in(const View& view) { return Holes::of(view, view.name).missing; }

std::string describe(const Missing& missing, Index rows, Index cols) {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  if (missing.rows > 0) {
    add(fmt::format("{} of {} rows absent", missing.rows, rows));
  }
  if (missing.cells > 0) {
    add(fmt::format("{} {} missing ({:.2g}%{})", missing.cells,
                    missing.cells == 1 ? "cell" : "cells",
                    100 * static_cast<double>(missing.cells) /
                        static_cast<double>((rows - missing.rows) * cols),
                    missing.rows > 0 ? " of the other rows" : ""));
  }
  if (missing.columns > 0) {
    add(fmt::format("{} of {} columns empty", missing.columns, cols));
  }
  return text;
}

std::vector<Index> empty_rows(const Views& views) {
  std::vector<Index> rows;
  bool first = true;
  for (const View& view : views) {
    if (view.absent()) {
      continue;
    }
    if (std::exchange(first, false)) {
      rows = index_run(0, view.cols() > 0 ? view.rows() : 0);
    }
    // Reading one value a row settles nearly all of them.
    std::erase_if(rows, [&](Index row) {
      if (const SparseMatrix* matrix = view.sparse()) {
        const auto begin = matrix->values.begin();
        return matrix->starts[row + 1] - matrix->starts[row] < matrix->cols ||
               !std::all_of(
                   begin + matrix->starts[row], begin + matrix->starts[row + 1],
                   [](double value) { return std::isnan(value); });
      }
      return with_dense(view, [&](const auto& data) {
        Index col = 0;
        while (col < data.cols && std::isnan(data(row, col))) {
          ++col;
        }
        return col < data.cols;
      });
    });
  }
  return rows;
}

}  // namespace viewfold
