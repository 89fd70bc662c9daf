#include "retrieval/aligned_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.hpp"
#include "data/presence.hpp"
#include "model/embed.hpp"
#include "model/row_block.hpp"
#include "viewfold/fit.hpp"

namespace viewfold {

const ViewModel& view_named(const Model& model, std::string_view name) {
  std::vector<std::string_view> names;
  for (const ViewModel& view : model.views) {
    if (view.name == name) {
      return view;
    }
    names.push_back(view.name);
  }
  fail("there is no view '{}'; the model has {}", name, fmt::join(names, ", "));
}

AlignedRows::AlignedRows(const Model& model, const Views& views)
    : model_(&model), matched_(model.match(views)) {
  if (method_info(model.method).yardstick) {
    fail("{} does not align the views; fit a method that does, such as mfedch or cca",
         model.method);
  }
  count_ = std::ranges::find_if_not(matched_, &View::absent)->rows();
}

Matrix AlignedRows::embed(Range rows) const {
  std::vector<Matrix> parts = on_row_block(
      matched_, rows, [&](const Views& block) { return model_->transform_views(block); });
  const Matrix presence = presence_of(parts);
  for (Index row = 0; row < presence.rows(); ++row) {
    if (presence.row(row).isZero(0)) {
      fail("row {} has no value in any view that was given; leave it out", rows.first + row + 1);
    }
  }
  fill_absent(*model_, parts);
  std::erase_if(parts, [](const Matrix& part) { return part.cols() == 0; });
  for (std::size_t m = 1; m < parts.size(); ++m) {
    parts.front() += (parts[m] - parts.front()) / static_cast<double>(m + 1);
  }
  return std::move(parts.front());
}

}  // namespace viewfold
