#include "heads/held_out.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "data/dense.hpp"

namespace viewfold {
namespace {

/// SplitMix64's output for this position.
std::uint64_t draw_key(Index position) {
  std::uint64_t key = (static_cast<std::uint64_t>(position) + 1) * 0x9E3779B97F4A7C15;
  key = (key ^ (key >> 30U)) * 0xBF58476D1CE4E5B9;
  key = (key ^ (key >> 27U)) * 0x94D049BB133111EB;
  return key ^ (key >> 31U);
}

}  // namespace

std::vector<Index> first_drawn(const std::vector<Index>& positions, Index most) {
  std::vector<Index> order = index_run(0, std::ssize(positions));
  const Index count = std::min(most, std::ssize(order));
  std::partial_sort(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
    return draw_key(positions[a]) < draw_key(positions[b]);
  });
  order.resize(count);
  return order;
}

std::vector<Index> sample_rows(Index rows, const Labels& groups, Index most) {
  if (groups.empty()) {
    return first_drawn(index_run(0, rows), most);
  }
  const std::vector<std::vector<Index>> members = groups.members();
  std::vector<Index> sample;
  for (const Index group : first_drawn(index_run(0, groups.class_count()), most)) {
    if (std::ssize(sample) < most) {
      sample.insert(sample.end(), members[group].begin(), members[group].end());
    }
  }
  return sample;
}

std::vector<Index> sample_labelled(const Labels& labels, const Labels& groups, Index most) {
  if (labels.unlabelled_count() == 0) {
    return sample_rows(labels.size(), groups, most);
  }
  const std::vector<Index> labelled = labels.labelled_rows();
  std::vector<Index> sample = sample_rows(std::ssize(labelled), groups.take_rows(labelled), most);
  for (Index& row : sample) {
    row = labelled[row];
  }
  return sample;
}

std::vector<std::vector<Index>> units_of(const std::vector<Index>& sample, const Labels& groups) {
  std::vector<std::vector<Index>> units;
  for (Index at = 0; at < std::ssize(sample); ++at) {
    if (at == 0 || groups.empty() || groups.codes[sample[at]] != groups.codes[sample[at - 1]]) {
      units.emplace_back();
    }
    units.back().push_back(at);
  }
  return units;
}

std::vector<std::vector<Index>> deal_units(std::vector<std::vector<Index>> units,
                                           const std::vector<std::int32_t>& codes, Index rows) {
  constexpr Index kFolds = 5;
  std::stable_sort(units.begin(), units.end(), [&](const auto& a, const auto& b) {
    return codes[a.front()] < codes[b.front()];
  });
  std::vector<std::vector<Index>> folds(
      std::min(std::ssize(units), ceil_div(kFolds * std::ssize(codes), rows)));
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    std::vector<Index>& fold = folds[unit % folds.size()];
    fold.insert(fold.end(), units[unit].begin(), units[unit].end());
  }
  return folds;
}

}  // namespace viewfold
