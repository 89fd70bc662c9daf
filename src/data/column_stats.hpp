#pragma once

#include <string_view>

#include "viewfold/options.hpp"
#include "viewfold/view.hpp"

namespace viewfold {

/// Per column, over some rows. Two sets of rows merge without loss of precision.
struct ColumnStats {
  Index count = 0;
  Vector mean;
  Vector squares;  ///< the sum of squared deviations from the mean
  Vector least;
  Vector greatest;

  static ColumnStats of(const View& view);

  void merge(const ColumnStats& other);
  [[nodiscard]] bool finite() const { return mean.allFinite() && squares.allFinite(); }
};

/// Refuses a view that holds NaN or infinity, and names the first such entry.
void require_finite(const View& view, std::string_view name);

struct Scaling {
  Scale scale = Scale::automatic;
  double damping = 0;

  static Scaling of(const CommonOptions& common) {
    return {common.scale, common.damping.value_or(0)};
  }
};

/// The factor for each centred column; 0 for one that is constant to the rounding of its type.
/// Refuses a view that is all constant.
Vector column_factors(const ColumnStats& stats, Scaling scaling, bool float32,
                      std::string_view name);

}  // namespace viewfold
