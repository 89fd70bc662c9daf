#pragma once

#include <vector>

#include "data/scaled_view.hpp"

namespace viewfold {

/// Some views side by side, as a matrix Z that is only ever multiplied.
class Concatenation {
 public:
  static constexpr Index kPanel = 64;  ///< the columns that `kernel_times` takes at once

  /// With `single`, the products of sparse views are in float32, at a quarter of the time.
  explicit Concatenation(std::vector<ScaledView> views, bool single = false);

  [[nodiscard]] const std::vector<ScaledView>& views() const { return views_; }
  [[nodiscard]] const std::vector<Range>& columns() const { return columns_; }
  [[nodiscard]] Index rows() const { return views_.front().rows(); }

  [[nodiscard]] bool is_single() const { return single_; }

  /// Z weights
  [[nodiscard]] Matrix project(ConstBlock weights) const;
  /// Z^T scores
  [[nodiscard]] Matrix back_project(ConstBlock scores) const;
  /// Z Z^T scores, without holding more than a few columns of Z^T scores.
  [[nodiscard]] Matrix kernel_times(ConstBlock scores) const;
  /// Z Z^T
  [[nodiscard]] Matrix outer_gram() const;
  /// Weights on Z as weights on each view.
  [[nodiscard]] std::vector<Matrix> cut(ConstBlock weights) const;

 private:
  std::vector<ScaledView> views_;
  std::vector<Range> columns_;
  bool single_;
};

}  // namespace viewfold
