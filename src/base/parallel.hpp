#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "viewfold/control.hpp"
#include "viewfold/matrix.hpp"

namespace viewfold {

/// Applies a Control to all the work that this thread starts while it lives, and keeps OpenBLAS
/// on one thread so that only we own the cores. Every public entry point opens one. A nested one
/// changes nothing, so library code calls public functions with the default Control.
class RunScope {
 public:
  explicit RunScope(const Control& control);
  ~RunScope();
  RunScope(const RunScope&) = delete;
  RunScope& operator=(const RunScope&) = delete;
  RunScope(RunScope&&) = delete;
  RunScope& operator=(RunScope&&) = delete;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

/// Throws Interrupted once the user has asked to stop. parallel_for calls it before each task.
void checkpoint();

/// Counts the steps of one stage, from any thread. Only the outermost live stage is shown.
class Stage {
 public:
  Stage(std::string_view name, Index total);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  Stage(Stage&&) = delete;
  Stage& operator=(Stage&&) = delete;

  void advance(Index steps = 1);

 private:
  RunScope::State* shown_in_ = nullptr;
};

/// Runs task(0) ... task(count - 1), possibly at once. Calls may nest. An exception from a task
/// reaches the caller.
void parallel_for(Index count, const std::function<void(Index)>& task);

constexpr Index ceil_div(Index total, Index part) { return (total + part - 1) / part; }

struct Range {
  Index first = 0;
  Index count = 0;

  [[nodiscard]] Index end() const { return first + count; }
};

/// Part `index` of `total` items cut into `parts` near-equal runs.
constexpr Range even_part(Index total, Index parts, Index index) {
  const Index first = total * index / parts;
  return {.first = first, .count = (total * (index + 1) / parts) - first};
}

/// Runs `task` on near-equal runs of at most `most` items that cover [0, total).
void parallel_ranges(Index total, Index most, const std::function<void(Range)>& task);

/// Folds `count` items into a total: `add(part, item)` on up to `most_parts` copies of `zero`,
/// then `merge(total, part)`. The grouping does not depend on the threads, so neither does the
/// rounding.
template <class Total, class Add, class Merge>
Total parallel_fold(Index count, Index most_parts, const Total& zero, Add add, Merge merge) {
  const Index parts = std::max<Index>(1, std::min(count, most_parts));
  std::vector<Total> totals(parts);
  parallel_for(parts, [&](Index part) {
    totals[part] = zero;
    const Range items = even_part(count, parts, part);
    for (Index item = items.first; item < items.end(); ++item) {
      checkpoint();
      add(totals[part], item);
    }
  });
  for (Index part = 1; part < parts; ++part) {
    merge(totals[0], totals[part]);
  }
  return std::move(totals[0]);
}

/// How many partial totals of this many numbers are worth holding at once.
constexpr Index fold_parts(Index numbers) {
  constexpr Index kBudget = Index{1} << 21;
  return std::clamp<Index>(kBudget / std::max<Index>(numbers, 1), 1, 32);
}

/// `zero` plus all that `add(total, item)` adds to it for `count` items.
template <class Sum, class Add>
Sum parallel_sum(Index count, const Sum& zero, Add add) {
  return parallel_fold(count, fold_parts(zero.size()), zero, add,
                       [](Sum& total, const Sum& part) { total += part; });
}

}  // namespace viewfold
