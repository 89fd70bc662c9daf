#pragma once

#include <span>
#include <vector>

#include "viewfold/dataset.hpp"

namespace viewfold {

/// Which rows count as found for a query: its own, those of its group, and those that are identical
/// to its own in either of the two views.
class Partners {
 public:
  Partners() = default;  ///< each row alone
  explicit Partners(const Dataset& data);

  /// Rising. It is symmetric: a row is a partner of its partners.
  [[nodiscard]] std::vector<Index> of(Index row, std::size_t first_view,
                                      std::size_t second_view) const;

 private:
  struct Partition {
    std::vector<std::int32_t> part_of;
    std::vector<std::vector<Index>> members;
  };

  Partition groups_;
  std::vector<Partition> copies_;  // per view
};

/// Row i holds, for each k of `ks`, how often sample i in one view has a partner in another view
/// among its k nearest by cosine, over the ordered pairs of views. A tie counts as it would on
/// average if broken at random, so a collapsed embedding scores the chance level.
Matrix cross_view_hits(std::span<const Matrix> views, std::span<const Index> ks,
                       const Partners& partners = {});

}  // namespace viewfold
