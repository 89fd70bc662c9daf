#include "evaluate/unlabelled_rows.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/dense.hpp"

namespace viewfold {
namespace {

/// A row's group, or the row itself.
Index unit_of_row(const Dataset& data, Index row) {
  return data.groups.empty() ? row : data.groups.codes[row];
}

/// The rows on neither side, but for those of a test row's group.
std::vector<Index> spare_rows(const Split& split, const Dataset& data) {
  std::vector<bool> tested(data.rows());
  for (const Index row : split.test) {
    tested[unit_of_row(data, row)] = true;
  }
  std::vector<Index> rows = all_but(split.train, data.rows());
  std::erase_if(rows, [&](Index row) { return tested[unit_of_row(data, row)]; });
  return rows;
}

/// Keeps every other test row of each class, or every other group.
void halve_test(Split& split, const Dataset& data, Random random) {
  std::vector<Index> rows = split.test;
  random.shuffle(rows);
  if (has_classes(data, {})) {
    std::ranges::stable_sort(rows, {}, [&](Index row) { return data.labels.codes[row]; });
  }
  std::vector<Index> turn(data.rows());
  Index turns = 0;
  for (const Index row : rows) {
    Index& own = turn[unit_of_row(data, row)];
    own = own > 0 ? own : ++turns;
  }
  std::erase_if(split.test, [&](Index row) { return turn[unit_of_row(data, row)] % 2 == 0; });
}

}  // namespace

void add_unlabelled(std::vector<Split>& splits, const Dataset& data) {
  const std::vector<Index> labelled = data.labels.labelled_rows();
  for (Split& split : splits) {
    for (std::vector<Index>* side : {&split.train, &split.test}) {
      std::ranges::transform(*side, side->begin(), [&](Index at) { return labelled[at]; });
    }
    std::ranges::copy(spare_rows(split, data), std::back_inserter(split.train));
    std::ranges::sort(split.train);
  }
}

void test_only_labelled(Split& split, std::size_t number, const Labels& labels) {
  const auto lacks_label = [&](Index row) { return labels.codes[row] == Labels::kUnlabelled; };
  std::erase_if(split.test, lacks_label);
  if (split.test.empty() || std::ranges::all_of(split.train, lacks_label)) {
    fail("split {} has no {} row with a label", number, split.test.empty() ? "test" : "training");
  }
}

void offer_spare_rows(std::vector<Split>& splits, const Dataset& data,
                      const EvaluateOptions& options) {
  const bool drawn =
      data.splits.empty() && (options.train_fraction || !options.train_per_class.empty());
  bool any = data.labels.unlabelled_count() > 0;
  for (Index at = 0; at < std::ssize(splits); ++at) {
    if (drawn) {
      halve_test(splits[at], data, Random(options.seed, -1 - at));
    }
    splits[at].unlabelled = spare_rows(splits[at], data);
    any = any || !splits[at].unlabelled.empty();
  }
  if (!any) {
    fail(
        "no row is spare to offer as unlabelled, since each trains or tests; give "
        "train_per_class or train_fraction, or splits that leave rows out");
  }
}

}  // namespace viewfold
