#pragma once

#include "data/scaled_view.hpp"
#include "graph/neighbours.hpp"

// Exact search in a sparse view. An inverted index pairs only the rows that share a column.
namespace viewfold {

/// Whether that takes less time than dense products would.
bool suits_sparse_search(const ScaledView& rows);

/// `order` lists the rows by class, and `class_ends[i]` is where the class of position i ends.
ClassNeighbours search_sparse(const ScaledView& rows, const std::vector<Index>& order,
                              const std::vector<Index>& class_ends, Index k);

}  // namespace viewfold
