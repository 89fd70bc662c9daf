#include "graph/neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dense.hpp"
#include "graph/candidates.hpp"
#include "linalg/products.hpp"
#include "linalg/simd.hpp"

// Tiles of float32 products give a lower bound on every distance. The few rows that the bounds do
// not rule out are then measured in float64, so the result is exact at the speed of sgemm.
namespace viewfold {
namespace {

using Side = Candidates::Side;

constexpr Index kTileRows = 256;
constexpr Index kTileCols = 512;

/// Rows that one task loads. Fewer for small searches, so that there are tasks to share.
Index band_rows(const ScaledView& rows) {
  const Index most = std::clamp<Index>((Index{1} << 21) / rows.cols(), 128, 2048);
  return std::clamp<Index>(ceil_div(rows.rows(), 8), 128, most);
}

Vector squared_lengths(const ScaledView& rows, RowSet order) {
  Vector lengths(order.size());
  parallel_ranges(order.size(), rows.block_rows(), [&](Range part) {
    lengths.segment(part.first, part.count) = rows.load(order.part(part)).rowwise().squaredNorm();
  });
  return lengths;
}

/// A power of two that brings the longest row to about length 1, well inside float32's range.
double unit_factor(double longest_squared) {
  return longest_squared > 0 ? std::ldexp(1.0, -std::ilogb(longest_squared) / 2) : 1;
}

Side make_side(const ScaledView& rows, RowSet order, const Vector& lengths, double factor) {
  const VectorOf<float> scaled = (lengths * factor * factor).cast<float>();
  return {&rows, order, {scaled.begin(), scaled.end()}};
}

/// Consecutive rows of one side, loaded.
struct Band {
  Band(const Side& side, Range positions) : range(positions), rows(range.count, side.view->cols()) {
    side.view->load<float>(side.order.part(range), rows);
    const auto shrink = static_cast<float>(1 - estimate_error(rows.cols()));
    for (Index at = range.first; at < range.end(); ++at) {
      terms.push_back(shrink * side.squared_lengths[at]);
    }
  }

  Range range;
  MatrixF rows;
  std::vector<float> terms;  ///< each row's share of the lower bounds
};

/// One query's row of a tile. Columns count from the start of the tile.
struct TileRow {
  Index query;
  Range references;
  const float* products;
  const float* reference_terms;
  float query_term;

  /// Offers the references in [first, end), and if `mutual` offers the query to them too.
  void offer(Candidates& candidates, Index first, Index end, bool mutual) const {
    static const std::vector<float> kNoLimits(kTileCols, std::numeric_limits<float>::lowest());
    const simd::LimitScan scan{products, reference_terms,
                               mutual ? candidates.limits() + references.first : kNoLimits.data(),
                               query_term};
    const Index stop = std::min(end, references.end()) - references.first;
    for (Index col = std::max<Index>(first - references.first, 0); col < stop; ++col) {
      col = simd::next_within_limit(scan, candidates.limits()[query], col, stop);
      if (col < stop) {
        const float bound = products[col] + query_term + reference_terms[col];
        candidates.offer(query, references.first + col, bound);
        if (mutual) {
          candidates.offer(references.first + col, query, bound);
        }
      }
    }
  }
};

template <class Visit>
void for_each_tile_row(const Band& queries, const Band& references, Visit visit) {
  MatrixF products(std::min(kTileRows, queries.range.count),
                   std::min(kTileCols, references.range.count));
  for (Index col = 0; col < references.range.count; col += kTileCols) {
    const Index cols = std::min(kTileCols, references.range.count - col);
    for (Index row = 0; row < queries.range.count; row += kTileRows) {
      const Index rows = std::min(kTileRows, queries.range.count - row);
      if (&queries == &references && col + cols <= row) {
        continue;  // each pair is met once, above the diagonal
      }
      multiply_serial<float>(queries.rows.middleRows(row, rows), Op::plain,
                             references.rows.middleRows(col, cols), Op::transpose,
                             products.topLeftCorner(rows, cols), -2);
      for (Index at = 0; at < rows; ++at) {
        visit(TileRow{queries.range.first + row + at,
                      {references.range.first + col, cols},
                      products.row(at).data(),
                      references.terms.data() + col,
                      queries.terms[row + at]});
      }
    }
  }
}

/// Searches rows that are ordered by class; `class_ends[i]` is where the class of position i ends.
ClassNeighbours search_among(const ScaledView& unscaled, RowSet order,
                             const std::vector<Index>& class_ends, Index k) {
  const Vector lengths = squared_lengths(unscaled, order);
  const double factor = unit_factor(lengths.maxCoeff());
  const ScaledView rows = unscaled.times(factor);
  const Side side = make_side(rows, order, lengths, factor);
  Candidates same(side, side, k);
  Candidates other(side, side, k);
  const auto visit = [&](const TileRow& row) {
    row.offer(same, row.query + 1, class_ends[row.query], true);
    row.offer(other, class_ends[row.query], order.size(), true);
  };
  // In round r, band i meets band r - i (mod bands): no band is in two tasks at once, and over all
  // rounds each pair meets once.
  const Index bands = ceil_div(order.size(), band_rows(rows));
  Stage stage("neighbours", bands);
  for (Index round = 0; round < bands; ++round) {
    std::vector<std::pair<Index, Index>> meetings;
    for (Index band = 0; band < bands; ++band) {
      if (const Index partner = (round - band + bands) % bands; band <= partner) {
        meetings.emplace_back(band, partner);
      }
    }
    parallel_for(std::ssize(meetings), [&](Index index) {
      const auto [band, partner] = meetings[index];
      const Band first(side, even_part(order.size(), bands, band));
      if (band == partner) {
        for_each_tile_row(first, first, visit);
      } else {
        for_each_tile_row(first, Band(side, even_part(order.size(), bands, partner)), visit);
      }
    });
    stage.advance();
  }
  return {same.finish(1 / (factor * factor)), other.finish(1 / (factor * factor))};
}

}  // namespace

Neighbours nearest(ConstBlock queries, ConstBlock reference, Index k) {
  if (queries.rows() == 0) {
    return {.cols = reference.rows()};
  }
  const Vector centre = reference.colwise().mean();
  const auto centred = [&](const ConstBlock& rows) {
    return ScaledView(View(dense_data<double>(rows)), centre, Vector::Ones(centre.size()));
  };
  ScaledView from = centred(queries);
  ScaledView to = centred(reference);
  const Vector from_lengths = squared_lengths(from, from.all_rows());
  const Vector to_lengths = squared_lengths(to, to.all_rows());
  const double factor = unit_factor(std::max(from_lengths.maxCoeff(), to_lengths.maxCoeff()));
  from = from.times(factor);
  to = to.times(factor);
  const Side asking = make_side(from, from.all_rows(), from_lengths, factor);
  const Side asked = make_side(to, to.all_rows(), to_lengths, factor);

  const Index band_count = ceil_div(to.rows(), kTileCols);
  std::vector<std::optional<Band>> bands(band_count);
  parallel_for(band_count, [&](Index band) {
    bands[band].emplace(
        asked, Range{band * kTileCols, std::min(kTileCols, to.rows() - (band * kTileCols))});
  });
  Candidates candidates(asking, asked, k);
  Stage stage("neighbours", from.rows());
  parallel_ranges(from.rows(), kTileRows, [&](Range part) {
    const Band own(asking, part);
    for (const std::optional<Band>& band : bands) {
      for_each_tile_row(own, band.value(),
                        [&](const TileRow& row) { row.offer(candidates, 0, to.rows(), false); });
    }
    stage.advance(part.count);
  });
  return candidates.finish(1 / (factor * factor));
}

Neighbours nearest_others(const ScaledView& rows, Index k) {
  return search_among(rows, rows.all_rows(), std::vector<Index>(rows.rows(), rows.rows()), k).same;
}

ClassNeighbours nearest_by_class(const ScaledView& rows, const Labels& labels, Index k) {
  std::vector<Index> order;
  std::vector<Index> class_ends;
  for (const std::vector<Index>& members : labels.members()) {
    order.insert(order.end(), members.begin(), members.end());
    class_ends.resize(order.size(), std::ssize(order));
  }
  return search_among(rows, order, class_ends, k);
}

}  // namespace viewfold
