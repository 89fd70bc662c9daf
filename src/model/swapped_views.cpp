// Tells views that changed places from views that merely drifted. Drift takes a view away from its
// own training statistics. Only a swap also takes each of several views to another one's.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/column_stats.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "model/match.hpp"
#include "viewfold/error.hpp"

namespace viewfold {
namespace {

constexpr Index kSampledRows = 64;

View sampled(const View& view) {
  if (view.rows() <= kSampledRows) {
    return view;
  }
  // Steps of the golden ratio spread evenly, and fall in with no period of the rows.
  std::vector<Index> rows(kSampledRows);
  for (Index step = 0; step < kSampledRows; ++step) {
    const double share = std::fmod(static_cast<double>(step) * std::numbers::phi, 1);
    rows[step] = static_cast<Index>(share * static_cast<double>(view.rows()));
  }
  return view.take_rows(rows);
}

/// Whether the scaled training rows had a total variance of 1.
bool knows_spread(const Model& model, const Preprocessor& view) {
  const auto scale = model.settings.find("scale");
  return (scale == model.settings.end() || scale->second != Value(std::string("none"))) &&
         !(view.scale.array() == 0 || view.scale.array() == 1).all();
}

/// The squared shift of the mean, in training variances, plus the squared log ratio of the standard
/// deviations. About 1 / rows for rows like the training ones, and NaN where nothing can be said.
double misfit(const Model& model, const View& rows, const Preprocessor& view) {
  constexpr Index kRowsForSpread = 8;
  ColumnStats sample;
  try {
    sample =
        ColumnStats::of(completed(view, rows.take_rows(all_but(empty_rows({rows}), rows.rows()))));
  } catch (const InputError&) {
    return std::nan("");  // the transform will name the value, by its own row
  }
  if (sample.count == 0) {
    return std::nan("");
  }
  const double shift = (sample.mean - view.mean).cwiseProduct(view.scale).squaredNorm();
  const double variance =
      sample.count < kRowsForSpread
          ? 0
          : sample.squares.dot(view.scale.cwiseAbs2()) / static_cast<double>(sample.count);
  if (!knows_spread(model, view)) {
    return variance > 0 ? shift / variance : std::nan("");
  }
  return shift + (variance > 0 ? std::pow(std::log(variance) / 2, 2) : 0);
}

}  // namespace

std::optional<std::pair<Index, Index>> find_swap(const Model& model, const Views& data,
                                                 std::span<const Index> positions) {
  std::vector<std::pair<Index, Index>> moves;  // a given view, and a place that suits it far better
  for (const Index at : positions) {
    const View& given = data[at];
    const auto could_be = [&](Index place) {
      return model.views[place].preprocessor.scale.size() == given.cols();
    };
    const bool alone = moves.empty() && at == positions.back();
    if (alone || given.rows() == 0 || !could_be(at) ||
        std::ranges::count_if(positions, could_be) < 2) {
      continue;
    }
    const View sample = sampled(given);
    // Half a standard deviation of drift, and five standard errors of the sample's mean.
    const double excess = misfit(model, sample, model.views[at].preprocessor) - 0.25 -
                          (25 / static_cast<double>(sample.rows()));
    for (const Index place : positions) {
      if (excess > 0 && could_be(place) &&
          excess > 4 * misfit(model, sample, model.views[place].preprocessor)) {
        moves.emplace_back(at, place);
      }
    }
  }
  // A view can move only to a place whose own view moves too, so only cycles remain.
  for (std::size_t before = 0; before != moves.size();) {
    before = moves.size();
    std::vector<bool> leaves(data.size());
    for (const auto& [at, place] : moves) {
      leaves[at] = true;
    }
    std::erase_if(moves, [&](const auto& move) { return !leaves[move.second]; });
  }
  return moves.empty() ? std::nullopt : std::optional(moves.front());
}

}  // namespace viewfold
