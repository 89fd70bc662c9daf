#pragma once

#include <memory>
#include <optional>
#include <span>

#include "evaluate/raw_space.hpp"
#include "graph/kmeans.hpp"
#include "viewfold/evaluate.hpp"

namespace viewfold {

/// Predictions of a split's test rows.
struct Predicted {
  Labels classes;  ///< that they index
  Predictions fused;
  std::vector<Predictions> views;  ///< from each alone, if that was asked for
};

/// How predictions are to be made.
struct Predicting {
  std::optional<Index> knn;  ///< by a vote of this many rows, and not by a head
  bool numbers = false;
  bool per_view = false;
  bool probabilities = false;
};

/// Both sides of a split in one candidate's space.
class Embedded {
 public:
  /// Without `with_train` the training rows are not embedded, and there are no neighbours.
  Embedded(Model model, const Dataset& train, const Views& test, bool with_train);

  /// The user's own embedding, checked against the split.
  Embedded(SplitEmbedding embedding, const Split& split, std::size_t view_count);

  /// A model predicts as it would for its user. Any other embedding gets a head trained on it.
  [[nodiscard]] Predicted predict(const Dataset& train, const Dataset& test, Predicting how) const;

  /// Fused, with a row per test row and a column per training row.
  [[nodiscard]] Matrix squared_distances() const;

  /// The given test rows, fused, up to a rotation and a shift.
  [[nodiscard]] Matrix test_points(std::span<const Index> rows) const;

  /// The training rows likewise.
  [[nodiscard]] Matrix train_points() const;

  /// For each test row, the cluster of `train_points` whose centre is nearest.
  [[nodiscard]] std::vector<std::int32_t> nearest_clusters(const Clustering& train) const;

  /// The test rows of each view if the views share a space, and otherwise nothing.
  [[nodiscard]] std::span<const Matrix> aligned_views() const;

  /// How many components there are, best first; 0 where the columns have no such order.
  [[nodiscard]] Index width() const { return width_; }

  [[nodiscard]] Embedded leading(Index components) const;

 private:
  Embedded() = default;
  [[nodiscard]] NeighbourSets neighbours(Index k, bool per_view) const;
  [[nodiscard]] Predicted by_vote(const Labels& train, const Predicting& how) const;
  [[nodiscard]] Predicted by_new_head(const Dataset& train, const Predicting& how) const;
  [[nodiscard]] Embedding leading(const Embedding& side, Index components) const;

  std::shared_ptr<const Model> model_;  // null for the user's own
  bool cut_ = false;                    // to its leading components
  std::vector<Index> voters_;  // the training rows that the model keeps, unless it keeps all
  SplitEmbedding rows_;
  Views implicit_train_;  // in place of rows_, for raw on large views
  Views implicit_test_;
  bool aligned_ = false;
  Index width_ = 0;
};

}  // namespace viewfold
