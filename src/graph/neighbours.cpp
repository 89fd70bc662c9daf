#include "graph/neighbours.hpp"

#include <algorithm>

#include "data/dense.hpp"
#include "graph/band.hpp"
#include "graph/screen.hpp"
#include "graph/sparse_search.hpp"

namespace viewfold {
namespace {

using Side = Candidates::Side;

constexpr Index kTileRows = 256;
constexpr Index kTileCols = 512;

/// Runs of about `size` positions that cover [0, total) and start on whole strips, so that no task
/// reads a limit that another is tightening.
std::vector<Range> cut_into_bands(Index total, Index size) {
  const Index width = screen::strip_width();
  const Index strips = ceil_div(total, width);
  std::vector<Range> bands(std::min(ceil_div(total, size), strips));
  for (Index band = 0; band < std::ssize(bands); ++band) {
    const Range own = even_part(strips, std::ssize(bands), band);
    bands[band] = {own.first * width, std::min(own.end() * width, total) - (own.first * width)};
  }
  return bands;
}

/// Rows that one task loads. Fewer for small searches, so that there are tasks to share.
Index band_rows(const ScaledView& rows) {
  const Index most = std::clamp<Index>((Index{1} << 21) / rows.cols(), 128, 2048);
  return std::clamp<Index>(ceil_div(rows.rows(), 8), 128, most);
}

/// Searches rows that are ordered by class; `class_ends[i]` is where the class of position i ends.
ClassNeighbours search_among(const ScaledView& unscaled, const std::vector<Index>& order,
                             const std::vector<Index>& class_ends, Index k) {
  if (suits_sparse_search(unscaled)) {
    return search_sparse(unscaled, order, class_ends, k);
  }
  const Vector lengths = squared_lengths(unscaled, order);
  const double factor = normalising_scale(lengths.maxCoeff());
  const ScaledView rows = unscaled.times(factor);
  const Side side = make_side(rows, order, lengths, factor);
  Candidates same(side, side, k);
  Candidates other(side, side, k);
  const Band::PairFilter within{
      .allowed = [&](Index query) { return Range{query + 1, class_ends[query] - query - 1}; },
      .symmetric = true};
  const Band::PairFilter across{.allowed =
                                    [&](Index query) {
                                      return Range{class_ends[query],
                                                   std::ssize(order) - class_ends[query]};
                                    },
                                .symmetric = true};
  const auto compare = [&](const Band& queries, const Band& references) {
    queries.screen_against(references, same, within);
    queries.screen_against(references, other, across);
  };
  const std::vector<Range> ranges = cut_into_bands(std::ssize(order), band_rows(rows));
  // Narrow bands take long to transpose beside their products, so a small search keeps them.
  constexpr Index kMostKept = Index{1} << 22;
  const auto kept = reference_bands(
      side, std::ssize(order) * rows.cols() <= kMostKept ? ranges : std::vector<Range>());
  // Round-robin schedule. In round r, band i is compared with band r - i (mod bands): no band is in
  // two tasks at once, and over all rounds each pair comes once.
  const Index bands = std::ssize(ranges);
  Stage stage("neighbours", bands);
  for (Index round = 0; round < bands; ++round) {
    std::vector<std::pair<Index, Index>> band_pairs;
    for (Index band = 0; band < bands; ++band) {
      if (const Index partner = (round - band + bands) % bands; band <= partner) {
        band_pairs.emplace_back(band, partner);
      }
    }
    parallel_for(std::ssize(band_pairs), [&](Index index) {
      const auto [band, partner] = band_pairs[index];
      const Band queries(side, ranges[band], Band::Role::queries);
      if (kept.empty()) {
        compare(queries, Band(side, ranges[partner], Band::Role::references));
      } else {
        compare(queries, *kept[partner]);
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
  const double factor = normalising_scale(std::max(from_lengths.maxCoeff(), to_lengths.maxCoeff()));
  from = from.times(factor);
  to = to.times(factor);
  const Side query_side = make_side(from, from.all_rows(), from_lengths, factor);
  const Side reference_side = make_side(to, to.all_rows(), to_lengths, factor);

  const auto references = reference_bands(reference_side, cut_into_bands(to.rows(), kTileCols));
  const std::vector<Range> parts = cut_into_bands(from.rows(), kTileRows);
  Candidates candidates(query_side, reference_side, k);
  Stage stage("neighbours", from.rows());
  parallel_for(std::ssize(parts), [&](Index part) {
    const Band own(query_side, parts[part], Band::Role::queries);
    for (const std::unique_ptr<Band>& band : references) {
      own.screen_against(*band, candidates, {});
    }
    stage.advance(parts[part].count);
  });
  return candidates.finish(1 / (factor * factor));
}

Neighbours nearest_others(const ScaledView& rows, Index k) {
  return search_among(rows, index_run(0, rows.rows()), std::vector<Index>(rows.rows(), rows.rows()),
                      k)
      .same;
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
