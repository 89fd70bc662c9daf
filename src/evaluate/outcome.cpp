#include "evaluate/outcome.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "evaluate/statistics.hpp"

namespace viewfold {
namespace {

/// The figure that matches `like` in every split, or nothing if one lacks it.
std::vector<const Figure*> across(std::span<const Outcome> outcomes, const Figure& like) {
  std::vector<const Figure*> figures;
  for (const Outcome& outcome : outcomes) {
    const auto found = std::find_if(outcome.figures.begin(), outcome.figures.end(),
                                    [&](const Figure& figure) { return figure.measures_as(like); });
    if (found == outcome.figures.end()) {
      return {};
    }
    figures.push_back(&*found);
  }
  return figures;
}

Difference difference(const std::vector<const Figure*>& own, const std::vector<const Figure*>& raw,
                      const Dataset& data, const std::vector<Split>& splits) {
  std::vector<double> differences;
  RowDifferences by_row(data.views.front().rows(), data.groups);
  const bool has_rows = own.front()->rows.size() > 0;
  double trained = 0;
  double tested = 0;
  for (std::size_t at = 0; at < splits.size(); ++at) {
    differences.push_back(own[at]->value - raw[at]->value);
    trained += static_cast<double>(splits[at].train.size());
    tested += static_cast<double>(splits[at].test.size());
    if (has_rows) {
      by_row.add(splits[at].test, own[at]->rows, raw[at]->rows);
    }
  }
  return paired_test(differences, tested / trained,
                     has_rows ? std::optional(by_row.variance_of_mean()) : std::nullopt);
}

/// A split whose embedding is narrower than a dimension counts there with all of its columns.
std::vector<double> mean_curve(const std::vector<const Figure*>& figures, std::size_t points) {
  std::vector<double> curve(points);
  for (const Figure* figure : figures) {
    if (figure->curve.empty()) {
      return {};
    }
    for (std::size_t point = 0; point < points; ++point) {
      curve[point] += figure->curve[std::min(point, figure->curve.size() - 1)] /
                      static_cast<double>(figures.size());
    }
  }
  return curve;
}

Score score_of(const std::vector<const Figure*>& figures, std::size_t curve_points) {
  const Figure& first = *figures.front();
  Score score{.metric = first.metric, .of = first.of, .view = first.view};
  for (const Figure* figure : figures) {
    score.values.push_back(figure->value);
  }
  score.mean = mean_of(score.values);
  if (score.values.size() > 1) {
    score.deviation = std::sqrt(variance_of(score.values));
  }
  score.curve = mean_curve(figures, curve_points);
  return score;
}

/// Raw can be worse than guessing, so beating it alone shows nothing.
void give_verdict(Score& score) {
  if (!score.versus_raw || !score.versus_raw->noise) {
    return;
  }
  const bool lower_is_better = FigureStyle::of(score.metric).lower_is_better;
  const auto leads = [&](const Difference& difference) {
    return difference.exceeds_noise && (difference.mean < 0) == lower_is_better;
  };
  if (!leads(*score.versus_raw)) {
    score.verdict = score.versus_raw->exceeds_noise ? Verdict::worse : Verdict::noise;
    return;
  }
  score.versus_raw->exceeds_noise = !score.versus_constant || leads(*score.versus_constant);
  score.verdict = score.versus_raw->exceeds_noise ? Verdict::better : Verdict::chance;
}

}  // namespace

void summarise(Result& result, std::span<const Outcome> outcomes, std::span<const Outcome> raw,
               std::span<const Outcome> constant, const Dataset& data,
               const std::vector<Split>& splits) {
  // A mean over only the splits that went well would flatter the method.
  for (std::size_t at = 0; at < outcomes.size(); ++at) {
    if (!outcomes[at].error.empty()) {
      result.error = fmt::format("split {}: {}", at + 1, outcomes[at].error);
      return;
    }
  }
  Tally tally;
  for (const Outcome& outcome : outcomes) {
    tally.add(outcome.tally);
    result.dimensions = std::max(result.dimensions, outcome.dimensions);
    if (outcome.tuned) {
      result.tuned.push_back(*outcome.tuned);
    }
  }
  result.diagnostics = tally.diagnostics(data.labels);
  result.sample = outcomes.front().sample;
  for (const Figure& figure : outcomes.front().figures) {
    const std::vector<const Figure*> own = across(outcomes, figure);
    if (own.empty()) {
      continue;
    }
    Score& score = result.scores.emplace_back(score_of(own, result.dimensions.size()));
    if (const auto theirs = across(raw, figure);
        !theirs.empty() && figure.metric != "fit_seconds") {
      score.versus_raw = difference(own, theirs, data, splits);
    }
    // The guess is the same for every view.
    const bool by_view = FigureStyle::of(figure.metric).is_prediction;
    if (const auto theirs =
            across(constant, {figure.metric, by_view ? Score::Of::fused : figure.of});
        !theirs.empty()) {
      score.versus_constant = difference(own, theirs, data, splits);
    }
    give_verdict(score);
  }
}

}  // namespace viewfold
