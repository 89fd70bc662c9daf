#pragma once

#include "base/parallel.hpp"
#include "viewfold/model.hpp"

namespace viewfold {

/// Throws InputError, listing the names, if the model has no such view.
const ViewModel& view_named(const Model& model, std::string_view name);

/// Some of a model's views, embedded a block of rows at a time.
class AlignedRows {
 public:
  /// `model` must outlive this. Refuses a yardstick, whose views have no common space.
  AlignedRows(const Model& model, const Views& views);

  [[nodiscard]] Index count() const { return count_; }
  /// In the order of the model's.
  [[nodiscard]] const Views& views() const { return matched_; }

  /// The mean of the views' embeddings.
  [[nodiscard]] Matrix embed(Range rows) const;

 private:
  const Model* model_;
  Views matched_;
  Index count_ = 0;
};

}  // namespace viewfold
