#include <algorithm>
#include <cmath>
#include <map>

#include "base/parallel.hpp"
#include "contrastive/targets.hpp"
#include "graph/kmeans.hpp"
#include "linalg/products.hpp"
#include "linalg/simd.hpp"

namespace viewfold {
namespace {

constexpr Index kLevels = 3;

double percentile(Vector values, double share) {
  std::sort(values.begin(), values.end());
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<Index>(position);
  return std::lerp(values(below), values(std::min(below + 1, values.size() - 1)),
                   position - std::floor(position));
}

Contrast prototype_term(const Prototypes& level) {
  Contrast term{.weight = 1.0 / kLevels, .keys = level.scaled(), .shared = level.centres.rows()};
  for (const std::int32_t cluster : level.cluster_of) {
    term.positives.push_back({cluster});
  }
  return term;
}

/// Each shared key draws a cluster from its softmax over `level`, and is hidden from the anchors
/// whose group that is. An anchor's own positive always stays.
void mask_false_negatives(Contrast& term, const Matrix& unit_keys, const Prototypes& level,
                          double temperature, Random& random) {
  const Matrix centres = level.scaled().transpose() / temperature;
  const Vector draws = Vector::NullaryExpr(unit_keys.rows(), [&] { return random.uniform(); });
  term.key_groups.resize(draws.size());
  parallel_ranges(draws.size(), 64, [&](Range keys) {
    Matrix odds = product(unit_keys.middleRows(keys.first, keys.count), centres);
    for (Index key = 0; key < odds.rows(); ++key) {
      odds.row(key).array() -= odds.row(key).maxCoeff();
      simd::exp_of_negative(odds.row(key).data(), odds.cols());
      double left = draws(keys.first + key) * odds.row(key).sum();
      std::int32_t& drawn = term.key_groups[keys.first + key];
      while (drawn + 1 < odds.cols() && left >= odds(key, drawn)) {
        left -= odds(key, drawn++);
      }
    }
  });
  term.extra.resize(term.positives.size());
  for (std::size_t row = 0; row < term.positives.size(); ++row) {
    if (term.key_groups[term.positives[row].front()] == term.anchor_groups[row]) {
      term.extra[row] = term.positives[row];
    }
  }
}

}  // namespace

Prototypes Prototypes::of(const Matrix& keys, const std::vector<std::int32_t>& assignment) {
  Prototypes level;
  std::map<std::int32_t, std::int32_t> numbers;
  for (const std::int32_t cluster : assignment) {
    level.cluster_of.push_back(numbers.try_emplace(cluster, numbers.size()).first->second);
  }
  Eigen::ArrayXd sizes = Eigen::ArrayXd::Zero(std::ssize(numbers));
  level.centres.setZero(sizes.size(), keys.cols());
  for (Index key = 0; key < keys.rows(); ++key) {
    level.centres.row(level.cluster_of[key]) += keys.row(key);
    ++sizes(level.cluster_of[key]);
  }
  level.centres.array().colwise() /= sizes;
  Eigen::ArrayXd phi = Eigen::ArrayXd::Zero(sizes.size());
  for (Index key = 0; key < keys.rows(); ++key) {
    phi(level.cluster_of[key]) += (keys.row(key) - level.centres.row(level.cluster_of[key])).norm();
  }
  phi /= sizes * (sizes + 10).log();
  // A single key, or copies of one, says nothing about spread, and takes the loosest value.
  constexpr double kNoSpread = 1e-6;
  phi = (phi > kNoSpread).select(phi, std::max(phi.maxCoeff(), kNoSpread));
  phi = phi.max(percentile(phi, 0.1)).min(percentile(phi, 0.9)).eval();
  level.inverse_concentration = phi.mean() / phi;
  normalise_rows<double>(level.centres, 1e-12);
  return level;
}

std::vector<Prototypes> cluster_levels(const Matrix& keys, bool nested, Random& random) {
  std::vector<Prototypes> levels;
  for (Index level = 0; level < kLevels; ++level) {
    const bool on_centres = nested && level > 0;
    const Matrix& points = on_centres ? levels.back().centres : keys;
    const Index count = std::min(std::max<Index>(keys.rows() >> (level + 1), 2), points.rows());
    std::vector<std::int32_t> assignment =
        k_means(quantised(points), count, random.below(Index{1} << 31), 1).cluster_of;
    if (!on_centres) {
      levels.push_back(Prototypes::of(keys, assignment));
      continue;
    }
    Prototypes& below = levels.back();
    std::vector<std::int32_t> through_centres;
    for (const std::int32_t cluster : below.cluster_of) {
      through_centres.push_back(assignment[cluster]);
    }
    Prototypes above = Prototypes::of(keys, through_centres);
    below.parent_of.resize(below.centres.rows());
    for (Index key = 0; key < keys.rows(); ++key) {
      below.parent_of[below.cluster_of[key]] = above.cluster_of[key];
    }
    levels.push_back(std::move(above));
  }
  return levels;
}

std::vector<Contrast> prototype_terms(const Matrix& keys, const std::vector<Prototypes>& levels) {
  std::vector<Contrast> terms{instance_term(keys)};
  for (const Prototypes& level : levels) {
    terms.push_back(prototype_term(level));
  }
  return terms;
}

std::vector<Contrast> selective_terms(const Matrix& keys, const std::vector<Prototypes>& levels,
                                      double temperature, Random& random) {
  std::vector<Contrast> terms;
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const Prototypes& level = levels[index];
    Contrast& instances = terms.emplace_back(instance_term(keys));
    instances.anchor_groups = level.cluster_of;
    mask_false_negatives(instances, keys, level, temperature, random);

    Contrast& prototypes = terms.emplace_back(prototype_term(level));
    if (!level.parent_of.empty()) {
      prototypes.anchor_groups = levels[index + 1].cluster_of;
      mask_false_negatives(prototypes, level.centres, levels[index + 1], temperature, random);
    }
  }
  return terms;
}

}  // namespace viewfold
