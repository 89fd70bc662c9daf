#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/dense.hpp"
#include "evaluate/unlabelled_rows.hpp"
#include "evaluate/usage.hpp"

namespace viewfold {
namespace {

using Rows = std::vector<Index>;

constexpr Index kDefaultFolds = 5;
constexpr Index kDefaultDraws = 5;
constexpr Index kMostSplits = 10000;

/// The rows to split, by class or all in one stratum, and their groups.
struct Population {
  Index size = 0;
  std::vector<Rows> strata;
  std::vector<Rows> groups;
};

/// The split that trains on `train` and tests on every other row.
Split split_off(const Rows& train, Index size, std::string protocol) {
  std::vector<bool> trains(size);
  for (const Index row : train) {
    trains[row] = true;
  }
  Split split{.protocol = std::move(protocol)};
  for (Index row = 0; row < size; ++row) {
    (trains[row] ? split.train : split.test).push_back(row);
  }
  return split;
}

/// `quota(size)` random rows of each stratum.
template <class Quota>
Rows draw(const Population& population, Random& random, Quota quota) {
  Rows drawn;
  for (Rows rows : population.strata) {
    random.shuffle(rows);
    drawn.insert(drawn.end(), rows.begin(), rows.begin() + quota(std::ssize(rows)));
  }
  return drawn;
}

/// At least one item to train on and, if there are two, one to test on.
Index share_of(Index count, double fraction) {
  return std::clamp<Index>(std::llround(fraction * static_cast<double>(count)), 1,
                           std::max<Index>(count - 1, 1));
}

Rows draw_fraction(const Population& population, double fraction, Random& random) {
  if (population.groups.empty()) {
    return draw(population, random, [&](Index count) { return share_of(count, fraction); });
  }
  Rows drawn;
  const Rows order = random.permutation(std::ssize(population.groups));
  for (Index at = 0; at < share_of(std::ssize(order), fraction); ++at) {
    const Rows& group = population.groups[order[at]];
    drawn.insert(drawn.end(), group.begin(), group.end());
  }
  return drawn;
}

/// Deals the strata like cards, so that folds differ by at most one row in size and in each class.
Rows deal_rows(const Population& population, Index folds, Random& random) {
  Rows fold_of(population.size);
  Index dealt = 0;
  for (const Index row : draw(population, random, [](Index count) { return count; })) {
    fold_of[row] = dealt++ % folds;
  }
  return fold_of;
}

/// Each group, the large ones first, joins the fold that has least of its classes so far, and of
/// those the smallest.
Rows deal_groups(const Population& population, Index folds, Random& random) {
  Rows stratum_of(population.size);
  for (Index stratum = 0; stratum < std::ssize(population.strata); ++stratum) {
    for (const Index row : population.strata[stratum]) {
      stratum_of[row] = stratum;
    }
  }
  std::vector<Rows> groups = population.groups;
  random.shuffle(groups);
  // By binary order of magnitude only: an exact sort would make every round the same.
  std::stable_sort(groups.begin(), groups.end(), [](const Rows& a, const Rows& b) {
    return std::ilogb(a.size()) > std::ilogb(b.size());
  });
  Matrix shares = Matrix::Zero(folds, std::ssize(population.strata));
  Rows sizes(folds);
  Rows fold_of(population.size);
  for (const Rows& group : groups) {
    std::vector<std::pair<double, Index>> loads;
    for (Index fold = 0; fold < folds; ++fold) {
      loads.emplace_back(0, sizes[fold]);
      for (const Index row : group) {
        loads.back().first += shares(fold, stratum_of[row]);
      }
    }
    const Index fold = std::min_element(loads.begin(), loads.end()) - loads.begin();
    sizes[fold] += std::ssize(group);
    for (const Index row : group) {
      fold_of[row] = fold;
      shares(fold, stratum_of[row]) +=
          1.0 / static_cast<double>(population.strata[stratum_of[row]].size());
    }
  }
  return fold_of;
}

void check_count(Index repeats, Index each) {
  require_positive(repeats, "repeats");
  if (repeats > kMostSplits / each) {
    fail("at most {} splits can be made, not {} x {}", kMostSplits, repeats, each);
  }
}

std::vector<Split> fold_splits(const Population& population, const EvaluateOptions& options) {
  const bool grouped = !population.groups.empty();
  const Index units = grouped ? std::ssize(population.groups) : population.size;
  const Index folds = options.folds.value_or(std::min(kDefaultFolds, units));
  if (folds < 2 || folds > units) {
    fail("folds must be from 2 to the number of {}, {}, not {}", grouped ? "groups" : "rows", units,
         folds);
  }
  const Index repeats = options.repeats.value_or(1);
  check_count(repeats, folds);
  const std::string protocol = fmt::format("{} folds{}", folds, grouped ? " by group" : "");
  std::vector<Split> splits;
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    Random random(options.seed, repeat);
    const Rows fold_of = (grouped ? deal_groups : deal_rows)(population, folds, random);
    splits.resize(splits.size() + folds, {.protocol = protocol});
    for (Index fold = 0; fold < folds; ++fold) {
      Split& split = splits[(repeat * folds) + fold];
      for (Index row = 0; row < population.size; ++row) {
        (fold_of[row] == fold ? split.test : split.train).push_back(row);
      }
    }
  }
  return splits;
}

std::vector<Split> fraction_splits(const Population& population, const EvaluateOptions& options,
                                   double fraction) {
  if (!(fraction > 0) || fraction >= 1) {
    fail("train_fraction must lie between 0 and 1, not {}", fraction);
  }
  const Index repeats = options.repeats.value_or(kDefaultDraws);
  check_count(repeats, 1);
  const std::string protocol = fmt::format("{:g}% of the {} for training", 100 * fraction,
                                           population.groups.empty() ? "rows" : "groups");
  std::vector<Split> splits;
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    Random random(options.seed, repeat);
    splits.push_back(
        split_off(draw_fraction(population, fraction, random), population.size, protocol));
  }
  return splits;
}

std::string per_class_name(Index count) {
  return fmt::format("{} training row{} per class", count, count == 1 ? "" : "s");
}

std::vector<Split> per_class_splits(const Dataset& data, const EvaluateOptions& options) {
  if (data.labels.empty() || !data.groups.empty()) {
    fail("train_per_class {} folds or train_fraction instead",
         data.labels.empty() ? "needs labels; use"
                             : "cannot keep groups whole; set groups to none, or use");
  }
  const Population population{.size = data.labels.size(), .strata = data.labels.members()};
  const auto smallest =
      std::min_element(population.strata.begin(), population.strata.end(),
                       [](const Rows& a, const Rows& b) { return a.size() < b.size(); });
  const Index repeats = options.repeats.value_or(kDefaultDraws);
  check_count(repeats, std::ssize(options.train_per_class));
  std::vector<Split> splits;
  for (const Index count : options.train_per_class) {
    require_positive(count, "train_per_class");
    if (std::count(options.train_per_class.begin(), options.train_per_class.end(), count) > 1) {
      fail("train_per_class lists {} twice", count);
    }
    if (count > std::ssize(*smallest)) {
      fail("train_per_class is {}, but class '{}' has only {} row{}; use fewer, or folds", count,
           data.labels.name_of(smallest->front()), smallest->size(),
           smallest->size() == 1 ? "" : "s");
    }
    for (Index repeat = 0; repeat < repeats; ++repeat) {
      Random random(options.seed, repeat);
      splits.push_back(split_off(draw(population, random, [&](Index) { return count; }),
                                 population.size, per_class_name(count)));
    }
  }
  return splits;
}

bool all_equal(const Rows& counts) {
  return std::count(counts.begin(), counts.end(), counts.front()) == std::ssize(counts);
}

/// The number of training rows that every class has, or 0 if they differ.
Index rows_per_class(const Split& split, const Labels& labels) {
  Rows counts(labels.class_count());
  for (const Index row : split.train) {
    if (labels.codes[row] != Labels::kUnlabelled) {
      ++counts[labels.codes[row]];
    }
  }
  return all_equal(counts) ? counts.front() : 0;
}

/// A saved file does not say which splits belong together, and draws of several sizes must not be
/// averaged into one figure. Folds differ in size too, by one, but test every row equally often.
void separate_sizes(std::vector<Split>& splits, const Labels& labels) {
  if (labels.class_count() == 0) {
    return;
  }
  Rows counts;
  Rows times_tested(labels.size());
  for (const Split& split : splits) {
    counts.push_back(split.protocol == Split().protocol ? rows_per_class(split, labels) : 0);
    for (const Index row : split.test) {
      ++times_tested[row];
    }
  }
  if (!contains(counts, 0) && !all_equal(counts) && !all_equal(times_tested)) {
    for (std::size_t at = 0; at < splits.size(); ++at) {
      splits[at].protocol = per_class_name(counts[at]);
    }
  }
}

void check_split(const Split& split, std::size_t number, Index size, const Labels& groups) {
  if (split.train.size() < 2 || split.test.empty()) {
    fail("split {} ({}) has {} training and {} test rows, but needs at least 2 and 1", number,
         split.protocol, split.train.size(), split.test.size());
  }
  std::vector<bool> used(size);
  for (const Rows* side : {&split.train, &split.test, &split.unlabelled}) {
    for (const Index row : *side) {
      if (row < 0 || row >= size) {
        fail("split {} has the index {}, but the data has {} rows", number, row, size);
      }
      if (used[row]) {
        fail("split {} has the index {} twice; a row either trains or tests", number, row);
      }
      used[row] = true;
    }
  }
  const Labels trained = groups.take_rows(split.train);
  const std::set<std::string> names(trained.classes.begin(), trained.classes.end());
  for (const std::string& name : groups.take_rows(split.test).classes) {
    if (names.contains(name)) {
      fail(
          "split {} has group '{}' among both its training and its test rows; mend it, or set "
          "groups to none",
          number, name);
    }
  }
}

std::vector<Split> drawn_splits(const Dataset& data, const EvaluateOptions& options, Index size) {
  const std::array chosen{!options.train_per_class.empty(), options.train_fraction.has_value(),
                          options.folds.has_value()};
  if (std::count(chosen.begin(), chosen.end(), true) > 1) {
    fail("give only one of train_per_class, train_fraction and folds");
  }
  if (!options.train_per_class.empty()) {
    return per_class_splits(data, options);
  }
  const Population population{.size = size,
                              .strata = has_classes(data, options.metrics)
                                            ? data.labels.members()
                                            : std::vector<Rows>{index_run(0, size)},
                              .groups = data.groups.members()};
  return options.train_fraction ? fraction_splits(population, options, *options.train_fraction)
                                : fold_splits(population, options);
}

}  // namespace

std::vector<Split> make_splits(const Dataset& data, const EvaluateOptions& options) {
  const Index size = data.views.empty() ? 0 : data.views.front().rows();
  for (const Labels* labels : {&data.labels, &data.groups}) {
    if (!labels->empty() && labels->size() != size) {
      fail("there are {} rows but {} {}", size, labels->size(),
           labels == &data.labels ? "labels" : "group labels");
    }
  }
  const bool judges_labels = options.metrics.empty() || !options.train_per_class.empty() ||
                             std::ranges::any_of(options.metrics, [](Metric own) {
                               return needs_of(own) >= Needs::classes;
                             });
  const bool has_unlabelled = data.labels.unlabelled_count() > 0;
  if (has_unlabelled && !judges_labels) {
    return make_splits({.views = data.views, .groups = data.groups, .splits = data.splits},
                       options);
  }
  std::vector<Split> splits = data.splits;
  if (splits.empty() && has_unlabelled) {
    const Rows labelled = data.labels.labelled_rows();
    splits = drawn_splits(data.take_rows(labelled), options, std::ssize(labelled));
    add_unlabelled(splits, data);
  } else if (splits.empty()) {
    splits = drawn_splits(data, options, size);
  }
  for (std::size_t at = 0; at < splits.size(); ++at) {
    check_split(splits[at], at + 1, size, data.groups);
    if (has_unlabelled) {
      test_only_labelled(splits[at], at + 1, data.labels);
    }
  }
  if (options.unlabelled) {
    offer_spare_rows(splits, data, options);
  }
  separate_sizes(splits, data.labels);
  return splits;
}

}  // namespace viewfold
