#pragma once

// The one rule by which given views find their places among a model's.

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "viewfold/model.hpp"

namespace viewfold {

/// Whether something known of the given view at `position` points to `view` of the model.
using Clue = std::function<bool(std::size_t position, const ViewModel& view)>;

/// What a caller knows beyond the views themselves.
struct MatchHints {
  std::vector<Clue> clues;           ///< strongest first
  std::vector<std::string> origins;  ///< for messages; empty, or one per given view
  std::string_view naming = "in a dict or by View::name";  ///< how the user names a view
};

/// For each of the model's views, the position of the given one that stands for it, or kAbsent.
/// The first of these that is clear decides: the view's name, its column names, the hints, its
/// position when all are there, its width. Refuses a guess, and an order that the values
/// contradict.
std::vector<Index> match_views(const Model& model, const Views& data, const MatchHints& hints = {});

/// Model::match for a `purpose` that also reads the columns that a sparse model did not select.
Views match_every_column(const Model& model, const Views& data, std::string_view purpose);

inline constexpr Index kAbsent = -1;

/// Whether the views at these positions, which their order alone placed, look swapped. If so, the
/// position of one of them and the place that it suits. Reads a few rows only.
std::optional<std::pair<Index, Index>> find_swap(const Model& model, const Views& data,
                                                 std::span<const Index> positions);

}  // namespace viewfold
