#pragma once

#include <string>
#include <vector>

#include "viewfold/view.hpp"

// Missing values: where they are, and views without them.
namespace viewfold {

/// What one view lacks. All is empty or zero for a complete one.
struct Holes {
  Missing missing;
  std::vector<Index> absent;  ///< the rows that hold no value, rising
  Vector counts;              ///< per column, of its values
  Vector means;               ///< per column, of its values, in the view's precision; 0 for none

  /// Refuses infinity.
  static Holes of(const View& view, const std::string& name);
};

/// One quick pass.
bool is_finite(const View& view);

/// A copy with each column's value in place of NaN. A sparse view keeps its entries.
View filled(const View& view, const Vector& values);

}  // namespace viewfold
