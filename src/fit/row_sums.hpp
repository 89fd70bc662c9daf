#pragma once

#include "training/training_set.hpp"
#include "viewfold/dataset.hpp"

namespace viewfold {

/// All that a method from moments needs of some rows, after their steps.
///
/// Missing values are filled with their column's mean so far. Where there are any, the sums cover
/// one more view, of indicators: a column for each column's holes, and then one for each view's
/// absent rows. The fill can then follow the mean as rows arrive, and ends as that of one fit.
struct RowSums {
  Moments moments;
  ClassMeans classes;
  bool has_holes = false;

  static RowSums of(const Dataset& rows, const std::vector<Step>& steps);

  void merge(RowSums other);

  /// The mean over pairs of views of (rows with both) / sqrt(rows with one x rows with the other).
  [[nodiscard]] double overlap() const;

  /// Drops the indicators, and returns what they said of each view. `views` give the precisions.
  std::vector<Holes> take_holes(const Views& views);
};

/// Refuses labels of different kinds.
Labels one_after_another(const Labels& a, const Labels& b);

}  // namespace viewfold
