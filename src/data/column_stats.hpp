#pragma once

#include <string_view>
#include <vector>

#include "viewfold/options.hpp"
#include "viewfold/preprocessor.hpp"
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
  /// Per column, whether it varies by more than the rounding of its type.
  [[nodiscard]] Eigen::ArrayX<bool> varies(bool float32) const;
  [[nodiscard]] bool finite() const { return mean.allFinite() && squares.allFinite(); }
};

/// How the views of one training set are scaled.
struct Scaling {
  Scale scale = Scale::automatic;
  double damping = 0;
  /// Per view, whether it has rows enough for a shrunk method to take its textbook form, in which
  /// units do not matter. Empty if none has.
  std::vector<bool> textbook;
  std::vector<Step> steps;  ///< per view, or empty for none
  /// The principal axes that the compact form of a large sparse view keeps; 0 for all its rank.
  Index subspace = 0;
  bool guided = false;  ///< whether that form also spans the directions that predict the classes

  [[nodiscard]] bool is_textbook(std::size_t m) const { return !textbook.empty() && textbook[m]; }
  auto operator<=>(const Scaling&) const = default;
};

/// The factor for each centred column; 0 for one that is constant to the rounding of its type.
/// Refuses a view that is all constant.
Vector column_factors(const ColumnStats& stats, Scale scale, double damping, bool float32,
                      std::string_view name);

}  // namespace viewfold
