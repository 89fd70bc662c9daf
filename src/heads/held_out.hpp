#pragma once

#include <cstdint>
#include <vector>

#include "viewfold/labels.hpp"

// Which training rows a head is checked on. The choice depends on their positions alone, so that a
// fit in pieces can keep the same rows as a fit on all of them.
namespace viewfold {

inline constexpr Index kMostHeldOut = 2000;

/// The indices into `positions` of the `most` that come first in a fixed pseudo-random order.
std::vector<Index> first_drawn(const std::vector<Index>& positions, Index most);

/// Up to `most` of these rows in that order. With groups, whole groups until there are `most`.
std::vector<Index> sample_rows(Index rows, const Labels& groups, Index most);

/// The same among the rows that have a label.
std::vector<Index> sample_labelled(const Labels& labels, const Labels& groups, Index most);

/// The positions in `sample` of each group's rows, or each position alone without groups.
std::vector<std::vector<Index>> units_of(const std::vector<Index>& sample, const Labels& groups);

/// Deals those units into folds that keep the classes in proportion, and that each hold about a
/// fifth of `rows` at most. `codes` are per position.
std::vector<std::vector<Index>> deal_units(std::vector<std::vector<Index>> units,
                                           const std::vector<std::int32_t>& codes, Index rows);

}  // namespace viewfold
