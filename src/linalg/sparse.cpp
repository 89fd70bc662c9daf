#include <algorithm>
#include <numeric>
#include <utility>

#include "base/fail.hpp"
#include "linalg/products.hpp"

namespace viewfold {

SparseMatrix sparse_from_entries(Index rows, Index cols, const std::vector<SparseEntry>& entries,
                                 Duplicates duplicates) {
  std::vector<std::int64_t> ends(rows + 1, 0);
  for (const SparseEntry& entry : entries) {
    if (entry.row < 0 || entry.row >= rows || entry.column < 0 || entry.column >= cols) {
      fail("a sparse matrix of {} x {} has an entry at index ({}, {})", rows, cols, entry.row,
           entry.column);
    }
    ++ends[entry.row + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::pair<std::int32_t, double>> by_row(entries.size());
  for (const SparseEntry& entry : entries) {
    by_row[ends[entry.row]++] = {entry.column, entry.value};
  }

  SparseMatrix result{.cols = cols};
  result.columns.reserve(entries.size());
  result.values.reserve(entries.size());
  std::int64_t first = 0;
  for (Index row = 0; row < rows; ++row) {
    std::sort(by_row.begin() + first, by_row.begin() + ends[row]);
    for (std::int64_t at = first; at < ends[row]; ++at) {
      const auto [column, value] = by_row[at];
      if (at > first && column == result.columns.back()) {
        double& kept = result.values.back();
        kept = duplicates == Duplicates::sum ? kept + value : std::max(kept, value);
      } else {
        result.columns.push_back(column);
        result.values.push_back(value);
      }
    }
    first = ends[row];
    result.starts.push_back(std::ssize(result.columns));
  }
  return result;
}

SparseMatrix take_rows(const SparseMatrix& matrix, std::span<const Index> chosen) {
  SparseMatrix result{.cols = matrix.cols};
  for (const Index row : chosen) {
    const std::int64_t first = matrix.starts[row];
    const std::int64_t end = matrix.starts[row + 1];
    result.columns.insert(result.columns.end(), matrix.columns.begin() + first,
                          matrix.columns.begin() + end);
    result.values.insert(result.values.end(), matrix.values.begin() + first,
                         matrix.values.begin() + end);
    result.starts.push_back(std::ssize(result.columns));
  }
  return result;
}

SparseMatrix transposed(const SparseMatrix& matrix) {
  SparseMatrix result{.cols = matrix.rows(),
                      .starts = std::vector<std::int64_t>(matrix.cols + 1, 0),
                      .columns = std::vector<std::int32_t>(matrix.columns.size()),
                      .values = std::vector<double>(matrix.values.size())};
  for (const std::int32_t column : matrix.columns) {
    ++result.starts[column + 1];
  }
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<std::int64_t> next = result.starts;
  for (Index row = 0; row < matrix.rows(); ++row) {
    for (std::int64_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      const std::int64_t to = next[matrix.columns[at]]++;
      result.columns[to] = static_cast<std::int32_t>(row);
      result.values[to] = matrix.values[at];
    }
  }
  return result;
}

}  // namespace viewfold
