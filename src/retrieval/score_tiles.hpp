#pragma once

#include <cstddef>

// The inner loops of the search. A tile holds a row of kWidth cosines for each query.
namespace viewfold::score_tiles {

using Size = std::ptrdiff_t;

inline constexpr Size kWidth = 64;
inline constexpr Size kHubNeighbours = 10;

/// Per column, the mean of its kHubNeighbours largest entries. There are at least that many rows.
void mean_of_largest(const float* tile, Size rows, float* means);

/// Lists the rows in which some entry, less its column's penalty, reaches the row's threshold.
/// Returns how many there are.
Size rows_reaching(const float* tile, Size rows, const float* penalties, const float* thresholds,
                   Size* found);

}  // namespace viewfold::score_tiles
