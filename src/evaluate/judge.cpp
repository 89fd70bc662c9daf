#include "evaluate/judge.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"

namespace viewfold {
namespace {

constexpr double kLeastChance = 1e-15;
constexpr Index kChanceBins = 200;
constexpr Index kConfidenceBins = 10;

double chance_of(const Predictions& predicted, Index row, std::int32_t place) {
  return place < 0 ? 0 : predicted.probabilities(row, place);
}

/// For each row, the share of other classes' rows that get a lower probability of its class.
Vector placements(const Predictions& predicted, const std::vector<std::int32_t>& places,
                  const Labels& truth) {
  if (truth.class_count() < 2) {
    fail("auc needs two classes among the test rows of every split; use fewer folds");
  }
  Vector shares(truth.size());
  const std::vector<std::vector<Index>> members = truth.members();
  for (std::int32_t code = 0; code < truth.class_count(); ++code) {
    std::vector<double> others;
    for (Index row = 0; row < truth.size(); ++row) {
      if (truth.codes[row] != code) {
        others.push_back(chance_of(predicted, row, places[code]));
      }
    }
    std::ranges::sort(others);
    for (const Index row : members[code]) {
      const auto tied = std::ranges::equal_range(others, chance_of(predicted, row, places[code]));
      shares(row) = static_cast<double>((2 * (tied.begin() - others.begin())) + std::ssize(tied)) /
                    static_cast<double>(2 * others.size());
    }
  }
  return shares;
}

Vector judge_numbers(Metric metric, const Vector& predicted, const Labels& truth) {
  const Vector values =
      Eigen::Map<const Vector>(truth.values.data(), truth.class_count())(truth.codes);
  Vector errors = (predicted - values).cwiseAbs();
  if (metric == Metric::mae) {
    return errors;
  }
  if (truth.class_count() < 2) {
    fail("r2 needs test labels that vary in every split; use fewer folds, or mae");
  }
  return 1 - (errors.array().square() / (values.array() - values.mean()).square().mean());
}

}  // namespace

Vector judge(Metric metric, const Predictions& predicted, const Labels& classes,
             const Labels& truth) {
  if (metric == Metric::mae || metric == Metric::r2) {
    return judge_numbers(metric, predicted.means, truth);
  }
  if (predicted.codes.empty()) {
    fail("the metric {} needs classes, but this model predicts numbers", to_string(metric));
  }
  const std::vector<std::int32_t> places = truth.places_among(classes);
  Vector terms =
      metric == Metric::auc ? placements(predicted, places, truth) : Vector(truth.size());
  Vector sizes = Vector::Zero(truth.class_count());
  for (Index row = 0; row < truth.size(); ++row) {
    const std::int32_t place = places[truth.codes[row]];
    ++sizes(truth.codes[row]);
    if (metric == Metric::log_loss) {
      terms(row) = -std::log(std::max(chance_of(predicted, row, place), kLeastChance));
    } else if (metric != Metric::auc) {
      terms(row) = predicted.codes[row] == place ? 1 : 0;
    }
  }
  if (metric == Metric::balanced_accuracy || metric == Metric::auc) {
    terms.array() *= sizes.mean() / sizes(truth.codes).array();
  }
  return terms;
}

Tally::Tally(const Predictions& predicted, const Labels& classes, const Labels& truth,
             const Labels& all)
    : confusion_(Matrix::Zero(all.class_count(), all.class_count())),
      by_chance_(Matrix::Zero(kChanceBins, 2)),
      by_confidence_(Matrix::Zero(kConfidenceBins, 3)) {
  constexpr double kWidestLogit = 10;
  const auto bin = [](double share, Index bins) {
    return static_cast<Index>(std::clamp(share, 0.0, 1 - 1e-9) * static_cast<double>(bins));
  };
  const std::vector<std::int32_t> guessed = classes.places_among(all);
  const std::vector<std::int32_t> actual = truth.places_among(all);
  for (Index row = 0; row < truth.size(); ++row) {
    const std::int32_t own = actual[truth.codes[row]];
    const std::int32_t guess = guessed[predicted.codes[row]];
    const double confidence = predicted.probabilities(row, predicted.codes[row]);
    ++confusion_(own, guess);
    by_confidence_.row(bin(confidence, kConfidenceBins)) +=
        Eigen::RowVector3d(confidence, own == guess ? 1 : 0, 1);
    for (Index col = 0; col < classes.class_count(); ++col) {
      const double chance = std::min(predicted.probabilities(row, col), 1.0);
      if (all.class_count() > 2 || guessed[col] == 1) {
        const double logit = std::log(chance) - std::log1p(-chance);
        ++by_chance_(bin(0.5 + (logit / (2 * kWidestLogit)), kChanceBins),
                     guessed[col] == own ? 1 : 0);
      }
    }
  }
}

void Tally::add(const Tally& other) {
  if (confusion_.size() == 0 || other.confusion_.size() == 0) {
    *this = other;
    return;
  }
  confusion_ += other.confusion_;
  by_chance_ += other.by_chance_;
  by_confidence_ += other.by_confidence_;
}

Diagnostics Tally::diagnostics(const Labels& all) const {
  if (confusion_.size() == 0) {
    return {};
  }
  const auto append = [](Matrix& matrix, const auto& row) {
    matrix.conservativeResize(matrix.rows() + 1, row.size());
    matrix.bottomRows(1) = row;
  };
  Diagnostics found{.classes = all.classes, .confusion = confusion_, .roc = Matrix::Zero(1, 2)};
  const Eigen::RowVector2d totals = by_chance_.colwise().sum().cwiseMax(1);
  for (Index bin = kChanceBins - 1; bin >= 0; --bin) {
    if (by_chance_.row(bin).sum() > 0) {
      append(found.roc,
             by_chance_.bottomRows(kChanceBins - bin).colwise().sum().cwiseQuotient(totals).eval());
    }
  }
  for (const auto& bin : by_confidence_.rowwise()) {
    if (bin(2) > 0) {
      append(found.calibration, Eigen::RowVector3d(bin(0) / bin(2), bin(1) / bin(2), bin(2)));
    }
  }
  return found;
}

}  // namespace viewfold
