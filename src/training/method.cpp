#include "training/method.hpp"

#include "base/fail.hpp"

namespace viewfold {

void Solution::add_compact(TrainingSet& data, Matrix compact_weights) {
  const std::size_t m = weights.size();
  // The row space of a float32 view may have come from float32 products, as a subspace does.
  if (data.is_wide(m) && !data.is_truncated(m) && !data.views()[m].is_float32()) {
    shortcuts[m] = {data.compact(m), compact_weights};
  }
  weights.push_back(data.expand(m, std::move(compact_weights)));
}

Index Components::count() const {
  if (bound < 1) {
    fail("this data allows no components, since the bound is {}", reason);
  }
  if (asked && *asked > bound) {
    fail("n_components is {}, but this data allows at most {} ({}); lower it or leave it unset",
         *asked, bound, reason);
  }
  return asked.value_or(std::min(preferred, bound));
}

Components Components::within(Index other_bound, std::string_view other_reason) const {
  return other_bound < bound ? Components{asked, preferred, other_bound, other_reason} : *this;
}

void add_components(OptionTable& table, std::optional<Index>& field, std::string_view automatic) {
  table
      .add("n_components", field,
           fmt::format("Width of each view's embedding. auto is {}.", automatic))
      .at_least(1)
      .grid({80, 40, 20, 10, 5, 3, 2, 1});
}

void add_shrinkage(OptionTable& table, PerView& field) {
  table
      .add("shrinkage", field,
           "How far each view's constraint moves towards a multiple of the identity. 0 is the "
           "textbook method. auto is 0 with ten or more rows a column, and otherwise an estimate.")
      .between(0, 1)
      .grid({0.001, 0.01, 0.1, 0.3, 0.6, 0.9, 0.99});
}

void add_neighbours(OptionTable& table, Index& field) {
  table.add("n_neighbors", field, "Neighbours of each row in the graphs.")
      .at_least(1)
      .grid({1, 3, 5, 10, 20});
}

}  // namespace viewfold
