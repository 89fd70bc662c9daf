#include "contrastive/targets.hpp"

#include <algorithm>
#include <numeric>

#include "graph/neighbours.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

// The papers' counts are for millions of images; these suit a block of rows.
constexpr Index kGraphNeighbours = 4;
constexpr Index kHardPositives = 5;
constexpr double kPropagationWeight = 0.6;
constexpr Index kHardNegatives = 32;
constexpr Index kMixturesOfEachKind = 16;

/// Per anchor, its `count` most similar keys other than its own.
std::vector<std::vector<Index>> most_similar(const Matrix& anchors, const Matrix& keys,
                                             Index count) {
  const Neighbours found = nearest(quantised(anchors), quantised(keys), count + 1);
  std::vector<std::vector<Index>> lists(anchors.rows());
  for (Index row = 0; row < anchors.rows(); ++row) {
    for (auto at = found.starts[row]; at < found.starts[row + 1]; ++at) {
      if (found.columns[at] != row && std::ssize(lists[row]) < count) {
        lists[row].push_back(found.columns[at]);
      }
    }
  }
  return lists;
}

}  // namespace

Matrix quantised(const Matrix& unit_rows) {
  constexpr double kGrid = 0x1p-20;
  return (unit_rows / kGrid).array().rint() * kGrid;
}

Contrast instance_term(const Matrix& keys) {
  Contrast term{.keys = keys, .shared = keys.rows()};
  for (Index row = 0; row < keys.rows(); ++row) {
    term.positives.push_back({row});
  }
  return term;
}

Contrast propagation_term(const Matrix& anchors, const Matrix& keys) {
  Contrast term{.weight = kPropagationWeight,
                .keys = keys,
                .shared = keys.rows(),
                .anchor_groups = std::vector<std::int32_t>(keys.rows())};
  std::iota(term.anchor_groups.begin(), term.anchor_groups.end(), 0);
  term.key_groups = term.anchor_groups;
  const auto graph = most_similar(keys, keys, kGraphNeighbours);
  const Matrix quantised_anchors = quantised(anchors);
  const Matrix quantised_keys = quantised(keys);
  for (Index row = 0; row < keys.rows(); ++row) {
    std::vector<std::pair<double, Index>> reached;
    const auto reach = [&](Index key) {
      if (key != row) {
        reached.emplace_back(quantised_anchors.row(row).dot(quantised_keys.row(key)), key);
      }
    };
    for (const Index neighbour : graph[row]) {
      reach(neighbour);
      std::for_each(graph[neighbour].begin(), graph[neighbour].end(), reach);
    }
    std::sort(reached.begin(), reached.end());
    reached.erase(std::unique(reached.begin(), reached.end()), reached.end());
    std::vector<Index>& hardest = term.positives.emplace_back();
    for (Index at = 0; at < std::min(kHardPositives, std::ssize(reached)); ++at) {
      hardest.push_back(reached[at].second);
    }
  }
  return term;
}

Contrast mixing_term(const Matrix& anchors, const Matrix& keys, Random& random) {
  Contrast term = instance_term(keys);
  const auto hardest = most_similar(anchors, keys, kHardNegatives);
  term.keys.conservativeResize(keys.rows() * (1 + (2 * kMixturesOfEachKind)), Eigen::NoChange);
  term.extra.resize(keys.rows());
  Index next = keys.rows();
  for (Index row = 0; row < keys.rows(); ++row) {
    const std::vector<Index>& pool = hardest[row];
    for (Index made = 0; made < 2 * kMixturesOfEachKind && !pool.empty(); ++made) {
      const bool with_anchor = made >= kMixturesOfEachKind;
      const auto negative = keys.row(pool[random.below(std::ssize(pool))]);
      const auto other =
          with_anchor ? anchors.row(row) : keys.row(pool[random.below(std::ssize(pool))]);
      const double part = random.uniform() * (with_anchor ? 0.5 : 1);
      term.keys.row(next) = (part * other) + ((1 - part) * negative);
      term.extra[row].push_back(next++);
    }
  }
  term.keys.conservativeResize(next, Eigen::NoChange);
  normalise_rows<double>(term.keys.bottomRows(next - keys.rows()), 1e-12);
  return term;
}

}  // namespace viewfold
