#pragma once

#include <memory>
#include <span>

#include "evaluate/raw_space.hpp"
#include "viewfold/evaluate.hpp"

namespace viewfold {

/// Both sides of a split in one candidate's space.
class Embedded {
 public:
  /// Without `with_train` the training rows are not embedded, and there are no neighbours.
  Embedded(Model model, const Views& train, const Views& test, bool with_train);

  /// The user's own embedding, checked against the split.
  Embedded(SplitEmbedding embedding, const Split& split, std::size_t view_count);

  /// The k nearest training rows of each test row.
  [[nodiscard]] NeighbourSets neighbours(Index k, bool per_view) const;

  /// Fused, with a row per test row and a column per training row.
  [[nodiscard]] Matrix squared_distances() const;

  /// The given test rows, fused, up to a rotation and a shift.
  [[nodiscard]] Matrix test_points(std::span<const Index> rows) const;

  /// The test rows of each view if the views share a space, and otherwise nothing.
  [[nodiscard]] std::span<const Matrix> aligned_views() const;

  /// How many components there are, best first; 0 where the columns have no such order.
  [[nodiscard]] Index width() const { return width_; }

  [[nodiscard]] Embedded leading(Index components) const;

 private:
  Embedded() = default;
  [[nodiscard]] Embedding leading(const Embedding& side, Index components) const;

  std::shared_ptr<const Model> model_;  // null for the user's own
  SplitEmbedding rows_;
  Views implicit_train_;  // in place of rows_, for raw on large views
  Views implicit_test_;
  bool aligned_ = false;
  Index width_ = 0;
};

}  // namespace viewfold
