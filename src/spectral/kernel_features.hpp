#pragma once

#include <memory>

#include "training/method.hpp"

namespace viewfold {

/// Explicit features whose inner products are each view's centred Gaussian kernel, so that a kernel
/// method is a linear one on them. They are exact while every row is a landmark, and the Nystrom
/// approximation on a seeded sample of the rows beyond that.
class KernelFeatures {
 public:
  /// `bandwidth` is in units of the view's mean squared distance.
  static const KernelFeatures& of(TrainingSet& data, double bandwidth, Index most_landmarks);

  KernelFeatures(TrainingSet& data, double bandwidth, Index most_landmarks);

  [[nodiscard]] TrainingSet& features() const { return *features_; }

  /// Turns weights on the features into weights on the landmarks.
  [[nodiscard]] Solution on_landmarks(Solution solution) const;

 private:
  std::vector<KernelMap> maps_;
  std::vector<Matrix> factors_;  // features = kernel rows * factor^-T
  std::unique_ptr<TrainingSet> features_;
};

void add_kernel_options(OptionTable& table, double& bandwidth, Index& landmarks);

}  // namespace viewfold
