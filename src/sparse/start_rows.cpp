#include "sparse/start_rows.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "data/column_stats.hpp"
#include "data/dense.hpp"
#include "linalg/factor.hpp"

namespace viewfold {
namespace {

/// Equal rows have equal keys, and no others do.
Vector row_keys(const std::vector<Columns>& views) {
  Random random(0);
  Vector keys = Vector::Zero(views.front().view().rows());
  for (const Columns& view : views) {
    Vector weights(view.view().cols());
    std::ranges::generate(weights, [&] { return random.near_normal(); });
    keys += view.times(weights).normalized();
  }
  return keys;
}

/// The first of each set of equal rows, rising. `places` gets every row's position among those.
std::vector<Index> first_of_equal_rows(const Vector& keys, std::vector<Index>& places) {
  constexpr double kSameKey = 1e-13;
  std::vector<Index> order = index_run(0, keys.size());
  std::ranges::stable_sort(order, {}, [&](Index row) { return keys(row); });
  std::vector<Index> sets(order.size());
  for (std::size_t at = 1; at < order.size(); ++at) {
    const bool differs = keys(order[at]) - keys(order[at - 1]) > kSameKey;
    sets[order[at]] = sets[order[at - 1]] + (differs ? 1 : 0);
  }
  std::vector<Index> firsts;
  std::vector<Index> place_of(order.size(), -1);
  for (Index row = 0; row < keys.size(); ++row) {
    if (place_of[sets[row]] < 0) {
      place_of[sets[row]] = std::ssize(firsts);
      firsts.push_back(row);
    }
    places.push_back(place_of[sets[row]]);
  }
  return firsts;
}

Columns centred_columns(const View& rows, const Vector& scale) {
  const ColumnStats stats = ColumnStats::of(rows);
  return {ScaledView(rows, stats.mean, scale), stats.squares.cwiseProduct(scale.cwiseAbs2())};
}

/// Coordinates with the rows' inner products. float32 is enough for a start, unless the rank is
/// in doubt.
Columns in_row_space(const ScaledView& rows, bool single) {
  Matrix products = rows.outer_gram(single);
  const double least = (single ? 1e-4 : 1e-12) * products.diagonal().maxCoeff();
  const View factor(pivoted_cholesky(std::move(products), least).factor);
  if (single && factor.cols() < rows.rows() - 1) {
    return in_row_space(rows, false);
  }
  return centred_columns(factor, Vector::Ones(factor.cols()));
}

}  // namespace

// In wide views a row that is there w times has a dense component of its own, w times as strong as
// the noise. The copies in a resample would so hide a sparse factor, and each is taken once.
StartRows StartRows::of(const std::vector<Columns>& views, bool single) {
  constexpr Index kFewRows = 500;
  const Index rows = views.front().view().rows();
  const auto is_wide = [&](const Columns& view) { return view.view().cols() > rows; };
  StartRows start;
  std::vector<Index> kept;
  if (std::ranges::any_of(views, is_wide)) {
    kept = first_of_equal_rows(row_keys(views), start.places);
  }
  if (10 * std::ssize(kept) > 9 * rows) {  // too few copies to be worth copying the rest
    start.places.clear();
  }
  for (const Columns& view : views) {
    const ScaledView& all = view.view();
    const ScaledView own = start.places.empty()
                               ? all
                               : ScaledView(all.source().take_rows(kept), all.mean(), all.scale());
    // A Lanczos iteration takes many passes, so a wide view of few rows enters by its row space.
    if (own.rows() <= kFewRows && own.cols() >= 3 * own.rows()) {
      start.blocks.push_back(in_row_space(own, single));
    } else {
      start.blocks.push_back(start.places.empty() ? view
                                                  : centred_columns(own.source(), own.scale()));
    }
  }
  return start;
}

}  // namespace viewfold
