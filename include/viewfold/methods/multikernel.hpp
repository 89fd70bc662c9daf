#pragma once

#include "viewfold/fit.hpp"

namespace viewfold {

enum class RidgeKernel : std::uint8_t { automatic, linear, gaussian };
enum class NumberLoss : std::uint8_t { absolute, squared };

/// Ridge regression on a weighted sum of one kernel per view. What is left empty is chosen by
/// leaving out one row, or group, at a time.
struct MultiKernelOptions {
  static constexpr std::string_view kMethod = "multikernel";
  /// The kernel of every view. One too wide for random features stays linear.
  RidgeKernel kernel = RidgeKernel::automatic;
  /// Of the Gaussian kernel, in units of the view's mean squared distance; above 0.
  std::optional<double> bandwidth;
  /// Added to the diagonal of the kernel, whose own mean is 1; above 0.
  std::optional<double> ridge;
  /// Random features of each view; at least 2. Empty is from 1,024 to 4,096, by the data's size.
  std::optional<Index> random_features;
  /// The error to make small where the labels are numbers.
  NumberLoss loss = NumberLoss::absolute;

  void declare(OptionTable& table);
  static Method method();
};

}  // namespace viewfold
