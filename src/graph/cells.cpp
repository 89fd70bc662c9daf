#include "graph/cells.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/dense.hpp"
#include "data/moments.hpp"
#include "graph/band.hpp"
#include "graph/kmeans.hpp"

namespace viewfold {
namespace {

constexpr Index kSamplePerCell = 32;
constexpr Index kClusteringRounds = 6;
constexpr Index kQueriesPerTask = 4096;

Index cell_count(Index rows) { return static_cast<Index>(std::sqrt(rows)); }

/// The exact search multiplies each pair only once, and has nothing to cluster.
bool saves_work(Index rows, Probing probing) {
  return probing.cells > 0 && probing.cells <= cell_count(rows) / 8;
}

void require_copies(const ScaledView& rows, double bytes_per_entry) {
  require_memory(bytes_per_entry * static_cast<double>(rows.rows() * rows.cols()),
                 "n_probes, which holds a dense copy of a view,");
}

/// The rows, ordered by cell and within it by group.
class Cells {
 public:
  Cells(const ScaledView& rows, const std::vector<std::int32_t>& group_of, Index seed)
      : rows_(&rows), order_(index_run(0, rows.rows())) {
    const Index count = cell_count(rows.rows());
    const std::vector<Index> sample = Random(seed).sample(rows.rows(), kSamplePerCell * count);
    const Matrix centres = k_means(rows.load(sample), count, seed, 1, kClusteringRounds).centres;
    centre_terms_ = centres.rowwise().squaredNorm();
    axes_ = -2 * centres.transpose();

    std::vector<Index> cell_of(rows.rows());
    parallel_ranges(rows.rows(), rows.block_rows(), [&](Range part) {
      const Matrix scores = centre_distances(part);
      for (Index at = 0; at < part.count; ++at) {
        scores.row(at).minCoeff(&cell_of[part.first + at]);
      }
    });
    std::stable_sort(order_.begin(), order_.end(), [&](Index a, Index b) {
      return std::pair(cell_of[a], group_of[a]) < std::pair(cell_of[b], group_of[b]);
    });
    std::vector<Index> sizes(count);
    for (const Index row : order_) {
      ++sizes[cell_of[row]];
      groups_.push_back(group_of[row]);
    }
    std::vector<Index> used = index_run(0, count);
    std::erase_if(used, [&](Index cell) { return sizes[cell] == 0; });
    std::erase(sizes, 0);
    axes_ = Matrix(axes_(Eigen::all, used));
    centre_terms_ = Vector(centre_terms_(used));
    ranges_ = side_by_side(sizes);
  }

  [[nodiscard]] const std::vector<Index>& order() const { return order_; }
  [[nodiscard]] const std::vector<std::int32_t>& groups() const { return groups_; }
  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }

  /// Per cell, those of the positions that search it. A row takes the nearest cells that hold rows
  /// of other groups: `probes` of them, or more until it has met k such rows.
  [[nodiscard]] std::vector<std::vector<Index>> probing_queries(Range positions, Index probes,
                                                                Index k) const {
    const Matrix scores = centre_distances(RowSet(order_).part(positions));
    std::vector<std::vector<Index>> found(ranges_.size());
    std::vector<std::pair<double, Index>> heap(ranges_.size());
    for (Index query = positions.first; query < positions.end(); ++query) {
      for (Index cell = 0; cell < scores.cols(); ++cell) {
        heap[cell] = {-scores(query - positions.first, cell), cell};
      }
      std::make_heap(heap.begin(), heap.end());
      Index taken = 0;
      Index met = 0;
      for (auto end = heap.end(); end != heap.begin() && (taken < probes || met < k); --end) {
        const Index cell = heap.front().second;
        std::pop_heap(heap.begin(), end);
        if (const Index others = outside_group(cell, groups_[query]); others > 0) {
          found[cell].push_back(query);
          ++taken;
          met += others;
        }
      }
    }
    return found;
  }

 private:
  /// The squared distances to the centres, less the row's own squared length.
  [[nodiscard]] Matrix centre_distances(RowSet rows) const {
    Matrix scores(rows.size(), axes_.cols());
    rows_->project<double>(rows, axes_, scores);
    scores.rowwise() += centre_terms_.transpose();
    return scores;
  }

  [[nodiscard]] Index outside_group(Index cell, std::int32_t group) const {
    const Range own = ranges_[cell];
    const auto [first, end] =
        std::equal_range(groups_.begin() + own.first, groups_.begin() + own.end(), group);
    return own.count - (end - first);
  }

  const ScaledView* rows_;
  Matrix axes_;
  Vector centre_terms_;
  std::vector<Index> order_;
  std::vector<std::int32_t> groups_;  // per position
  std::vector<Range> ranges_;
};

Neighbours nearest_of_other_groups(const ScaledView& unscaled,
                                   const std::vector<std::int32_t>& groups, Index k,
                                   Probing probing) {
  const Cells cells(unscaled, groups, probing.seed);
  const Vector lengths = squared_lengths(unscaled, cells.order());
  const double factor = normalising_scale(lengths.maxCoeff());
  const ScaledView rows = unscaled.times(factor);
  const Candidates::Side side = make_side(rows, cells.order(), lengths, factor);
  const auto references = reference_bands(side, cells.ranges());
  Candidates candidates(side, side, k);
  Stage stage("neighbours", rows.rows());
  parallel_ranges(rows.rows(), kQueriesPerTask, [&](Range part) {
    const std::vector<std::vector<Index>> probing_queries =
        cells.probing_queries(part, probing.cells, k);
    for (std::size_t cell = 0; cell < probing_queries.size(); ++cell) {
      if (!probing_queries[cell].empty()) {
        Band(side, probing_queries[cell], Band::Role::queries)
            .screen_against(*references[cell], candidates, {.groups = cells.groups()});
      }
    }
    stage.advance(part.count);
  });
  return candidates.finish(1 / (factor * factor));
}

}  // namespace

Neighbours nearest_others(const ScaledView& rows, Index k, Probing probing) {
  if (!saves_work(rows.rows(), probing)) {
    return nearest_others(rows, k);
  }
  require_copies(rows, 4);
  std::vector<std::int32_t> itself(rows.rows());
  std::iota(itself.begin(), itself.end(), 0);
  return nearest_of_other_groups(rows, itself, k, probing);
}

ClassNeighbours nearest_by_class(const ScaledView& rows, const Labels& labels, Index k,
                                 Probing probing) {
  if (!saves_work(rows.rows(), probing)) {
    return nearest_by_class(rows, labels, k);
  }
  // Two large classes may both be held as stored and in float32.
  const double stored = rows.source().is_float32() ? 4 : 8;
  require_copies(rows, rows.source().is_sparse() ? 4 : 4 + stored);
  const auto within = [&](const std::vector<Index>& members) {
    return nearest_others({rows.source().take_rows(members), rows.mean(), rows.scale()}, k,
                          probing);
  };
  return {search_each_class(labels, within),
          nearest_of_other_groups(rows, labels.codes, k, probing)};
}

}  // namespace viewfold
