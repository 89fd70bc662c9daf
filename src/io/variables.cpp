#include "io/variables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/wording.hpp"
#include "model/model_file.hpp"

namespace viewfold::io {
namespace {

constexpr double kLongestSparseSide = 100'000'000;

[[noreturn]] void damaged_sparse() { fail("its sparse matrix is damaged"); }

/// The numbers of an array, all whole and below `bound`.
Vector read_indices(const archive::NpzReader& file, const std::string& name, Index bound) {
  Vector indices = file.read(name).numbers();
  const auto values = indices.array();
  if (!(values >= 0 && values < static_cast<double>(bound) && values == values.floor()).all()) {
    damaged_sparse();
  }
  return indices;
}

/// Repeats each row's number once for each of its entries.
Vector expand_starts(const Vector& starts, Index rows, Index entries) {
  if (starts.size() != rows + 1 || starts[0] != 0 || starts[rows] != static_cast<double>(entries) ||
      !std::is_sorted(starts.begin(), starts.end())) {
    damaged_sparse();
  }
  Vector expanded(entries);
  for (Index row = 0; row < rows; ++row) {
    std::fill(expanded.begin() + static_cast<Index>(starts[row]),
              expanded.begin() + static_cast<Index>(starts[row + 1]), static_cast<double>(row));
  }
  return expanded;
}

SparseMatrix read_scipy_sparse(const archive::NpzReader& file) {
  const std::vector<std::string> formats = file.read("format").texts();
  const Vector shape = file.read("shape").numbers();
  if (formats.size() != 1 || shape.size() != 2) {
    damaged_sparse();
  }
  check_sparse_shape(shape[0], shape[1]);
  const auto rows = static_cast<Index>(shape[0]);
  const auto cols = static_cast<Index>(shape[1]);
  const Vector values = file.read("data").numbers();
  const Index count = values.size();
  Vector row_of;
  Vector col_of;
  if (formats[0] == "csr") {
    row_of = expand_starts(read_indices(file, "indptr", count + 1), rows, count);
    col_of = read_indices(file, "indices", cols);
  } else if (formats[0] == "csc") {
    row_of = read_indices(file, "indices", rows);
    col_of = expand_starts(read_indices(file, "indptr", count + 1), cols, count);
  } else if (formats[0] == "coo") {
    row_of = read_indices(file, "row", rows);
    col_of = read_indices(file, "col", cols);
  } else {
    fail("the sparse format {} is not supported; save matrix.tocsr()", shown(formats[0]));
  }
  if (row_of.size() != count || col_of.size() != count) {
    damaged_sparse();
  }
  std::vector<SparseEntry> entries(count);
  for (Index at = 0; at < count; ++at) {
    entries[at] = {.row = static_cast<std::int32_t>(row_of[at]),
                   .column = static_cast<std::int32_t>(col_of[at]),
                   .value = values[at]};
  }
  return sparse_from_entries(rows, cols, entries);
}

std::string checked_text(std::string_view text) {
  std::optional<std::string> result = archive::composed(text);
  if (!result) {
    fail("the text {} is not UTF-8", shown(text));
  }
  return std::move(*result);
}

}  // namespace

std::string Variable::base_name() const {
  const std::string field = name.substr(name.rfind('.') + 1);
  return field.substr(0, field.find('{'));
}

std::string Variable::describe() const {
  const std::string what = !unusable.empty() ? unusable
                           : numbers.absent()
                               ? fmt::format("{} text(s)", texts.size())
                               : fmt::format("{} x {}", numbers.rows(), numbers.cols());
  return fmt::format("{} ({})", name.empty() ? "the array" : name, what);
}

Variable variable_from(std::string name, archive::Array array) {
  Variable variable{.name = std::move(name)};
  if (array.shape.size() > 2) {
    std::vector<Index> squeezed{array.shape.front()};
    std::copy_if(array.shape.begin() + 1, array.shape.end(), std::back_inserter(squeezed),
                 [](Index side) { return side != 1; });
    array.shape = squeezed;
  }
  const auto long_sides =
      std::count_if(array.shape.begin(), array.shape.end(), [](Index side) { return side > 1; });
  if (array.size() == 0) {
    variable.unusable = "empty";
  } else if (array.shape.size() > 2) {
    variable.unusable =
        fmt::format("{}; reshape it to two dimensions", fmt::join(array.shape, " x "));
  } else if (!array.is_text()) {
    variable.numbers = array.view();
  } else if (long_sides > 1) {
    variable.unusable = "a matrix of text";
  } else {
    variable.texts = array.texts();
    std::transform(variable.texts.begin(), variable.texts.end(), variable.texts.begin(),
                   checked_text);
  }
  return variable;
}

void check_sparse_shape(double rows, double cols) {
  for (const double side : {rows, cols}) {
    if (std::isnan(side) || side < 0 || side > kLongestSparseSide) {
      fail("a sparse matrix claims {} x {}; the limit for a side is {:.0f}", rows, cols,
           kLongestSparseSide);
    }
  }
  require_memory(32 * (rows + cols), "a sparse matrix of that size");
}

Variables read_npz(const archive::Bytes& file) {
  const archive::NpzReader reader(file);
  if (reader.contains(std::string(archive::kModelMember))) {
    fail("this is a Viewfold model, not data");
  }
  if (reader.contains("format") && reader.contains("shape") && reader.contains("data")) {
    return {{.numbers = read_scipy_sparse(reader)}};
  }
  if (reader.names().empty()) {
    fail(
        "this zip archive holds no NumPy arrays; unpack it or, if it is a workbook, end its name "
        "in "
        ".xlsx");
  }
  Variables variables;
  for (const std::string& name : reader.names()) {
    variables.push_back(variable_from(checked_text(name), reader.read(name)));
  }
  return variables;
}

}  // namespace viewfold::io
