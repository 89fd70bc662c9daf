#pragma once

#include "fit/row_sums.hpp"
#include "training/method.hpp"
#include "viewfold/partial.hpp"

namespace viewfold {

struct PartialFit::State {
  Views views;  ///< names and widths, with no rows
  std::vector<Step> steps;
  /// The labelled rows that the head may hold out, in the order of drawing. They are kept apart
  /// from `rest` because taking rows out of moments would lose digits.
  Dataset sample;
  std::vector<Index> positions;  ///< of those rows, among all that are or will be merged
  RowSums rest;                  ///< the other labelled rows
  RowSums unlabelled;
  Index empty_rows = 0;  ///< that held no value, and were left out

  /// Moves the rows that are drawn last from `sample` to `rest`.
  void trim_sample();

  /// Fits with `solve` in place of the method's own solver.
  [[nodiscard]] Model fit(const Method& method, const Settings& given,
                          const decltype(Method::solve)& solve) const;
};

}  // namespace viewfold
