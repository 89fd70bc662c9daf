#include "graph/class_metrics.hpp"

#include <algorithm>

#include "graph/candidates.hpp"
#include "linalg/products.hpp"
#include "linalg/simd.hpp"

namespace viewfold {
namespace {

constexpr double kZeroShare = 1e-9;  // of the longest row

/// The rows of a class, dense. The columns of a sparse view that the class never uses are the same
/// in all its rows, so one column of their joint length stands for them under every metric.
Matrix class_rows(const ScaledView& rows, const std::vector<Index>& members) {
  if (!rows.source().is_sparse()) {
    return rows.load(members);
  }
  const View own = rows.source().take_rows(members);
  std::vector<Index> columns(own.sparse()->columns.begin(), own.sparse()->columns.end());
  std::sort(columns.begin(), columns.end());
  const std::span<const Index> used(columns.begin(), std::unique(columns.begin(), columns.end()));
  Vector unused = rows.mean().cwiseProduct(rows.scale());
  unused(used).setZero();
  const ScaledView narrow(own.take_columns(used), rows.mean()(used), rows.scale()(used));
  Matrix dense = narrow.load(narrow.all_rows());
  dense.conservativeResize(Eigen::NoChange, dense.cols() + 1);
  dense.rightCols(1).setConstant(unused.norm());
  return dense;
}

/// No matrix product gives this metric, so every pair is measured.
Neighbours nearest_city_block(const Matrix& rows, Index k) {
  const double floor = kZeroShare * rows.rowwise().lpNorm<1>().maxCoeff();
  std::vector<DistanceList> by_row(rows.rows());
  parallel_ranges(rows.rows(), 16, [&](Range part) {
    // These rows stay in cache while the others pass by.
    std::vector<DistanceList> found(part.count);
    for (Index other = 0; other < rows.rows(); ++other) {
      for (Index row = part.first; row < part.end(); ++row) {
        if (other != row) {
          found[row - part.first].emplace_back(
              simd::city_block(rows.row(row).data(), rows.row(other).data(), rows.cols()), other);
        }
      }
    }
    for (Index row = 0; row < part.count; ++row) {
      keep_nearest(found[row], k, floor);
      by_row[part.first + row] = found[row];
    }
  });
  return to_neighbours(by_row, rows.rows());
}

/// The same among some sparse rows: a distance is one row's length, corrected at the other's
/// entries.
Neighbours nearest_city_block(const SparseMatrix& rows, const std::vector<Index>& members,
                              Index k) {
  std::vector<DistanceList> by_row(members.size());
  parallel_ranges(std::ssize(members), 256, [&](Range part) {
    Vector own = Vector::Zero(rows.cols);
    DistanceList found;
    for (Index row = part.first; row < part.end(); ++row) {
      const simd::SparseRow entries = sparse_row(rows, members[row]);
      const double length = Eigen::Map<const Vector>(entries.values, entries.count).lpNorm<1>();
      add_sparse_row(rows, members[row], 1, own.data());
      found.clear();
      for (Index other = 0; other < std::ssize(members); ++other) {
        double distance = length;
        for (auto at = rows.starts[members[other]]; at < rows.starts[members[other] + 1]; ++at) {
          const double mine = own(rows.columns[at]);
          distance += std::abs(rows.values[at] - mine) - std::abs(mine);
        }
        if (other != row) {
          found.emplace_back(std::max(distance, 0.0), other);
        }
      }
      add_sparse_row(rows, members[row], -1, own.data());
      keep_nearest(found, k, kZeroShare * length);
      by_row[row] = found;
    }
  });
  return to_neighbours(by_row, std::ssize(members));
}

}  // namespace

Neighbours nearest_in_class(const ScaledView& rows, const Labels& labels, Index k,
                            Distance metric) {
  return search_each_class(labels, [&](const std::vector<Index>& members) {
    constexpr double kSparseEnough = 0.1;
    if (metric == Distance::city_block && rows.sparse() != nullptr &&
        density(rows.sparse()->entries) < kSparseEnough) {
      return nearest_city_block(rows.sparse()->entries, members, k);
    }
    Matrix own = class_rows(rows, members);
    if (metric == Distance::cosine) {
      normalise_rows<double>(own, kZeroShare * own.rowwise().norm().maxCoeff());
    }
    return metric == Distance::city_block ? nearest_city_block(own, k)
                                          : nearest_others(ScaledView(View(std::move(own))), k);
  });
}

}  // namespace viewfold
