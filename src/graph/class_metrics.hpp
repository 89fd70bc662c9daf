#pragma once

#include "graph/neighbours.hpp"

namespace viewfold {

enum class Distance : std::uint8_t { euclidean, city_block, cosine };

/// For each row, the k nearest other rows of its own class. The values rise with the metric's
/// distance. A class at a time is held densely, in the columns that it uses.
Neighbours nearest_in_class(const ScaledView& rows, const Labels& labels, Index k, Distance metric);

}  // namespace viewfold
