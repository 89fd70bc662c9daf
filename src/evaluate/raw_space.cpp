#include "evaluate/raw_space.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "data/scaled_view.hpp"
#include "linalg/factor.hpp"

namespace viewfold {
namespace {

constexpr Index kPanel = 256;
constexpr double kRelativeError = 1e-12;

Index total_width(const Views& views) {
  Index width = 0;
  for (const View& view : views) {
    width += view.cols();
  }
  return width;
}

/// The columns that most rows fill. Only these can have a mean above their deviation.
std::vector<std::int32_t> full_columns(const SparseMatrix& matrix) {
  std::vector<Index> counts(matrix.cols);
  for (const std::int32_t col : matrix.columns) {
    ++counts[col];
  }
  std::vector<std::int32_t> full;
  for (std::int32_t col = 0; col < matrix.cols; ++col) {
    if (2 * counts[col] > matrix.rows()) {
      full.push_back(col);
    }
  }
  return full;
}

SparseMatrix centred(const SparseMatrix& matrix, const std::vector<std::int32_t>& columns,
                     const Vector& mean) {
  SparseMatrix result{.cols = matrix.cols};
  for (Index row = 0; row < matrix.rows(); ++row) {
    std::int64_t at = matrix.starts[row];
    const std::int64_t end = matrix.starts[row + 1];
    const auto copy_before = [&](Index col) {
      for (; at < end && matrix.columns[at] < col; ++at) {
        result.columns.push_back(matrix.columns[at]);
        result.values.push_back(matrix.values[at]);
      }
    };
    for (const std::int32_t col : columns) {
      copy_before(col);
      const bool stored = at < end && matrix.columns[at] == col;
      result.columns.push_back(col);
      result.values.push_back((stored ? matrix.values[at++] : 0) - mean[col]);
    }
    copy_before(matrix.cols);
    result.starts.push_back(std::ssize(result.columns));
  }
  return result;
}

/// One view's scaled rows. Centring changes no distance, so sparse rows get it only in the columns
/// that `reference` fills, where an offset would drown the distances in rounding.
class ScaledRows {
 public:
  ScaledRows(const Preprocessor& map, const View& rows, const View& reference)
      : map_(map), rows_(rows), norms_(Vector::Zero(rows.rows())) {
    if (rows.is_sparse()) {
      if (const auto full = full_columns(*reference.sparse()); !full.empty()) {
        rows_ = View(centred(*rows.sparse(), full, map.mean));
      }
      by_column_ = transposed(*rows_.sparse());
      for_sparse_entries({.count = rows.rows()}, [&](Index row, Index col, double value) {
        norms_[row] += value * value * map_.scale[col] * map_.scale[col];
      });
      return;
    }
    dense_ = ScaledView(rows, map.mean, map.scale);
    norms_ = dense_.row_squares();
  }

  [[nodiscard]] const Vector& norms() const { return norms_; }

  /// The inner products of some of these rows with all of `other`, which holds the same view.
  [[nodiscard]] Matrix products(Range rows, const ScaledRows& other) const {
    Matrix result = Matrix::Zero(rows.count, other.rows_.rows());
    if (rows_.is_sparse()) {
      const SparseMatrix& columns = other.by_column_;
      for_sparse_entries(rows, [&](Index row, Index col, double value) {
        const double factor = value * map_.scale[col] * map_.scale[col];
        double* out = result.row(row - rows.first).data();
        for (std::int64_t at = columns.starts[col]; at < columns.starts[col + 1]; ++at) {
          out[columns.columns[at]] += factor * columns.values[at];
        }
      });
      return result;
    }
    const Matrix loaded = dense_.load(rows);
    parallel_ranges(result.cols(), kPanel, [&](Range part) {
      multiply<double>(loaded, Op::plain, other.dense_.load(part), Op::transpose,
                       result.middleCols(part.first, part.count));
    });
    return result;
  }

 private:
  template <class Action>
  void for_sparse_entries(Range rows, Action action) const {
    const SparseMatrix& matrix = *rows_.sparse();
    for (Index row = rows.first; row < rows.end(); ++row) {
      for (std::int64_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
        action(row, matrix.columns[at], matrix.values[at]);
      }
    }
  }

  const Preprocessor& map_;
  View rows_;
  ScaledView dense_;
  SparseMatrix by_column_;
  Vector norms_;
};

std::vector<ScaledRows> scaled(const Model& raw, const Views& views, const Views& reference) {
  std::vector<ScaledRows> result;
  result.reserve(views.size());
  for (std::size_t view = 0; view < views.size(); ++view) {
    result.emplace_back(raw.views[view].preprocessor, views[view], reference[view]);
  }
  return result;
}

/// The k least of each row of squared distances, and those tied with the k-th. `norms` are the
/// queries' squared lengths, which set the size of the rounding.
Neighbours least_of(const Matrix& distances, const Vector& norms, Index k) {
  Neighbours result{.cols = distances.cols()};
  std::vector<std::pair<double, std::int32_t>> found;
  std::vector<double> values;
  for (Index row = 0; row < distances.rows(); ++row) {
    values.assign(distances.row(row).begin(), distances.row(row).end());
    std::nth_element(values.begin(), values.begin() + k - 1, values.end());
    const double reach = values[k - 1] + (kRelativeError * (norms[row] + std::abs(values[k - 1])));
    found.clear();
    for (Index col = 0; col < distances.cols(); ++col) {
      if (distances(row, col) <= reach) {
        found.emplace_back(std::max(distances(row, col), 0.0), col);
      }
    }
    std::sort(found.begin(), found.end());
    found.resize(std::min(std::ssize(found), k + kMostTies));
    for (const auto& [distance, col] : found) {
      result.columns.push_back(col);
      result.values.push_back(distance);
    }
    result.starts.push_back(std::ssize(result.columns));
  }
  return result;
}

void append_rows(Neighbours& total, const Neighbours& part) {
  total.cols = part.cols;
  for (Index row = 1; row <= part.rows(); ++row) {
    total.starts.push_back(std::ssize(total.columns) + part.starts[row]);
  }
  total.columns.insert(total.columns.end(), part.columns.begin(), part.columns.end());
  total.values.insert(total.values.end(), part.values.begin(), part.values.end());
}

}  // namespace

bool raw_is_better_left_implicit(const Model& model, const Views& train, const Views& test) {
  constexpr Index kWide = 1024;
  constexpr Index kLarge = Index{1} << 22;
  const auto learned = [](const ViewModel& view) { return view.weights.size() > 0; };
  if (std::any_of(model.views.begin(), model.views.end(), learned) ||
      model.unit_rows != UnitRows::none || model.fusion != Fusion::concat) {
    return false;
  }
  const Index width = total_width(train);
  return std::any_of(train.begin(), train.end(), std::mem_fn(&View::is_sparse)) ||
         (width >= kWide && width * (train.front().rows() + test.front().rows()) >= kLarge);
}

NeighbourSets raw_neighbours(const Model& raw, const Views& queries, const Views& reference,
                             Index k, bool per_view) {
  const std::vector<ScaledRows> from = scaled(raw, queries, reference);
  const std::vector<ScaledRows> to = scaled(raw, reference, reference);
  const Index n = queries.front().rows();
  const Index known = reference.front().rows();
  const Index tiles = ceil_div(n, std::clamp<Index>((Index{1} << 21) / known, 16, kPanel));
  std::vector<NeighbourSets> parts(tiles);
  parallel_for(tiles, [&](Index tile) {
    const Range rows = even_part(n, tiles, tile);
    Matrix fused = Matrix::Zero(rows.count, known);
    Vector fused_norms = Vector::Zero(rows.count);
    for (std::size_t view = 0; view < from.size(); ++view) {
      const Vector norms = from[view].norms().segment(rows.first, rows.count);
      Matrix distances = -2 * from[view].products(rows, to[view]);
      distances.rowwise() += to[view].norms().transpose();
      distances.colwise() += norms;
      fused += distances;
      fused_norms += norms;
      if (per_view) {
        parts[tile].views.push_back(least_of(distances, norms, k));
      }
    }
    parts[tile].fused = least_of(fused, fused_norms, k);
  });
  NeighbourSets result{.views = std::vector<Neighbours>(per_view ? from.size() : 0)};
  for (const NeighbourSets& part : parts) {
    append_rows(result.fused, part.fused);
    for (std::size_t view = 0; view < part.views.size(); ++view) {
      append_rows(result.views[view], part.views[view]);
    }
  }
  return result;
}

Matrix raw_coordinates(const Model& raw, const Views& rows) {
  const Index n = rows.front().rows();
  if (total_width(rows) <= n) {
    std::vector<Matrix> views;
    for (std::size_t m = 0; m < rows.size(); ++m) {
      const Preprocessor& own = raw.views[m].preprocessor;
      views.push_back(ScaledView(rows[m], own.mean, own.scale).load(Range{0, n}));
    }
    return raw.fuse(views);
  }
  require_memory(16.0 * static_cast<double>(n) * static_cast<double>(n),
                 "clustering the raw test rows");
  Matrix inner = Matrix::Zero(n, n);
  for (const ScaledRows& view : scaled(raw, rows, rows)) {
    parallel_ranges(n, kPanel, [&](Range part) {
      inner.middleRows(part.first, part.count) += view.products(part, view);
    });
  }
  const double tolerance = kRelativeError * inner.diagonal().maxCoeff();
  if (tolerance == 0) {
    return Matrix::Zero(n, 1);
  }
  return pivoted_cholesky(std::move(inner), tolerance).factor;
}

}  // namespace viewfold
