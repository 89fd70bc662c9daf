#include "graph/sparse_search.hpp"

#include <algorithm>
#include <limits>

#include "graph/candidates.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

double squared_distance(const SparseMatrix& rows, Index one, Index other) {
  double sum = 0;
  merge_rows(sparse_row(rows, one), sparse_row(rows, other),
             [&](std::int32_t /*column*/, double a, double b) { sum += (a - b) * (a - b); });
  return sum;
}

// A column that this share of the rows use, as they do the commonest words, is quicker held dense.
constexpr double kCommon = 0.15;

/// An inverted index of some sparse rows, for their products with one query after another.
class InvertedIndex {
 public:
  explicit InvertedIndex(const SparseMatrix& rows)
      : by_column_(transposed(rows)), dense_row_(rows.cols, -1) {
    std::vector<Index> common;
    for (Index col = 0; col < rows.cols; ++col) {
      if (static_cast<double>(sparse_row(by_column_, col).count) >
          kCommon * static_cast<double>(rows.rows())) {
        dense_row_[col] = static_cast<std::int32_t>(common.size());
        common.push_back(col);
      }
    }
    dense_.setZero(std::ssize(common), rows.rows());
    for (Index at = 0; at < dense_.rows(); ++at) {
      add_sparse_row(by_column_, common[at], 1, dense_.row(at).data());
    }
  }

  /// out += factor * the products of `row` with each of the rows
  void add_products(const simd::SparseRow& row, double factor, Vector& out) const {
    std::vector<std::int32_t> places;
    std::vector<double> weights;
    for (Index at = 0; at < row.count; ++at) {
      if (const std::int32_t place = dense_row_[row.columns[at]]; place >= 0) {
        places.push_back(place);
        weights.push_back(factor * row.values[at]);
      } else {
        add_sparse_row(by_column_, row.columns[at], factor * row.values[at], out.data());
      }
    }
    if (!places.empty()) {
      simd::gather_rows({places.data(), weights.data(), std::ssize(places)}, dense_.data(),
                        dense_.cols(), out.size(), out.data());
    }
  }

 private:
  SparseMatrix by_column_;
  std::vector<std::int32_t> dense_row_;  // per column; -1 unless it is common
  Matrix dense_;
};

/// The positions whose estimated distance from one row could put them among its k nearest.
class Shortlist {
 public:
  /// An estimate leaves out the row's own squared length.
  Shortlist(const Vector& estimates, double own_square, Index k)
      : estimates_(&estimates), own_square_(own_square), k_(k), capacity_(2 * k) {}

  void scan(Index first, Index end) {
    constexpr Index kRun = 16;
    for (; first < end; first += kRun) {
      if (first + kRun <= end && estimates_->segment<kRun>(first).minCoeff() > limit_) {
        continue;
      }
      for (Index at = first; at < std::min(first + kRun, end); ++at) {
        if ((*estimates_)(at) <= limit_) {
          found_.emplace_back((*estimates_)(at), at);
        }
      }
      if (std::ssize(found_) >= capacity_) {
        prune();
      }
    }
  }

  DistanceList take() {
    prune();
    return std::move(found_);
  }

 private:
  void prune() {
    if (std::ssize(found_) <= k_) {
      return;
    }
    std::nth_element(found_.begin(), found_.begin() + (k_ - 1), found_.end());
    constexpr double kSlack = 1e-6;  // covers rounding, and the tolerance for ties
    const double kth = found_[k_ - 1].first;
    limit_ = kth + (kSlack * (kth + (2 * own_square_)));
    std::erase_if(found_, [&](const auto& entry) { return entry.first > limit_; });
    capacity_ = 2 * std::ssize(found_);
  }

  const Vector* estimates_;
  double own_square_;
  Index k_;
  Index capacity_;
  double limit_ = std::numeric_limits<double>::max();
  DistanceList found_;
};

}  // namespace

bool suits_sparse_search(const ScaledView& rows) {
  if (rows.sparse() == nullptr) {
    return false;
  }
  Vector shares = Vector::Zero(rows.cols());
  for (const std::int32_t col : rows.sparse()->entries.columns) {
    shares(col) += 1 / static_cast<double>(rows.rows());
  }
  // The cost of a pair of rows, in dense columns: each column that they share, and the scan.
  constexpr double kSharedColumn = 100;
  constexpr double kScan = 40;
  return (kSharedColumn * shares.dot(shares.cwiseMin(kCommon))) + kScan <
         static_cast<double>(rows.cols());
}

ClassNeighbours search_sparse(const ScaledView& rows, const std::vector<Index>& order,
                              const std::vector<Index>& class_ends, Index k) {
  const Index count = std::ssize(order);
  k = std::min(k, count);
  require_neighbour_memory(count, k);
  // The offset is the same in every row, so distances do not see it.
  const SparseMatrix ordered = take_rows(rows.sparse()->entries, order);
  Vector squares(count);
  for (Index at = 0; at < count; ++at) {
    const simd::SparseRow row = sparse_row(ordered, at);
    squares(at) = Eigen::Map<const Vector>(row.values, row.count).squaredNorm();
  }
  const InvertedIndex index(ordered);

  std::vector<DistanceList> same(count);
  std::vector<DistanceList> other(count);
  Stage stage("neighbours", count);
  parallel_ranges(count, 64, [&](Range queries) {
    Vector estimates(count);
    for (Index query = queries.first; query < queries.end(); ++query) {
      estimates = squares;
      index.add_products(sparse_row(ordered, query), -2, estimates);
      const auto nearest_in = [&](Range span, Range gap) {
        Shortlist shortlist(estimates, squares(query), k);
        shortlist.scan(span.first, gap.first);
        shortlist.scan(gap.end(), span.end());
        DistanceList found = shortlist.take();
        for (auto& [distance, position] : found) {
          distance = squared_distance(ordered, query, position);
        }
        keep_nearest(found, k, kZeroDistance * squares(query));
        for (auto& entry : found) {
          entry.second = static_cast<std::int32_t>(order[entry.second]);
        }
        found.shrink_to_fit();
        return found;
      };
      const Index first =
          std::lower_bound(class_ends.begin(), class_ends.end(), query + 1) - class_ends.begin();
      const Range own_class{first, class_ends[query] - first};
      same[order[query]] = nearest_in(own_class, {query, 1});
      other[order[query]] = nearest_in({0, count}, own_class);
    }
    stage.advance(queries.count);
  });
  return {to_neighbours(same, count), to_neighbours(other, count)};
}

}  // namespace viewfold
