#pragma once

#include "training/method.hpp"
#include "viewfold/partial.hpp"

namespace viewfold {

struct PartialFit::State {
  Views views;  ///< names and widths, with no rows
  Moments moments;
  ClassMeans classes;

  /// Fits with `solve` in place of the method's own solver.
  [[nodiscard]] Model fit(const Method& method, const Settings& given,
                          const decltype(Method::solve)& solve) const;
};

}  // namespace viewfold
