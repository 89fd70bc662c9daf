#pragma once

#include "heads/linear_head.hpp"
#include "model/embed.hpp"

namespace viewfold {

/// A model's map with the rows that it was learned from: what describing it and training its head
/// start from.
struct Projection {
  Model model;
  std::shared_ptr<TrainingSet> data;
  Shortcuts shortcuts;
  HeldOut held_out;  ///< of the model's head, once it has one

  /// For the training rows of view m.
  [[nodiscard]] Embedder embedder(std::size_t m) const;

  /// Whether the scores' moments follow from the Gram matrix that the fit left.
  [[nodiscard]] bool gram_is_enough() const;
};

/// Where the rows that a head is checked on come from.
struct HeldOutSource {
  /// The training rows as they were given, or for a fit in pieces a sample in its order of drawing.
  const Dataset& rows;
  /// The same method fitted without some of those.
  std::function<Projection(const std::vector<Index>& without, const Settings&)> refit;
};

/// Trains the linear head, for each view too if `per_view`.
void add_head(Projection& projection, const HeldOutSource& source, bool per_view);

}  // namespace viewfold
