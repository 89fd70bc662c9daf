#pragma once

#include "sparse/columns.hpp"

namespace viewfold {

/// The views in the form in which their dense components are cheapest, and least misled by noise.
struct StartRows {
  std::vector<Columns> blocks;
  /// Per row of the views, its row in `blocks`. Empty if those are the same.
  std::vector<Index> places;

  /// `single` allows float32 products, which the views' scale must suit.
  static StartRows of(const std::vector<Columns>& views, bool single);
};

}  // namespace viewfold
