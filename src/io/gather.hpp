#pragma once

#include <vector>

#include "viewfold/view.hpp"

namespace viewfold::io {

/// Shares a dense view's numbers where the columns are adjacent, so a mapped file stays mapped.
View keep_columns(const View& view, const std::vector<Index>& chosen);

/// A view of `total` rows, with those of `view` at the rising `places` and NaN in the others.
View spread_rows(const View& view, const std::vector<Index>& places, Index total);

}  // namespace viewfold::io
