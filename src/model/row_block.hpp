#pragma once

#include "base/parallel.hpp"
#include "viewfold/error.hpp"
#include "viewfold/view.hpp"

namespace viewfold {

/// `apply` on some rows of the views. A refusal of infinity counts rows from the start of the
/// views, not of the block.
template <class Apply>
auto on_row_block(const Views& views, Range rows, const Apply& apply) {
  Views block;
  for (const View& view : views) {
    block.push_back(view.absent() ? view : view.row_range(rows.first, rows.count));
  }
  try {
    return apply(block);
  } catch (const InputError&) {
    for (const View& view : views) {
      missing_in(view);
    }
    throw;
  }
}

}  // namespace viewfold
