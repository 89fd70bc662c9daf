#pragma once

#include <vector>

#include "heads/calibration.hpp"
#include "training/method.hpp"
#include "viewfold/methods/multikernel.hpp"

namespace viewfold {

/// What the ridge regression is fitted to: an indicator per class, or a number and then whether it
/// lies above each of some levels. The last give a median, which a skewed number needs.
class RidgeOutputs {
 public:
  RidgeOutputs(const TrainingSet& data, NumberLoss loss);

  [[nodiscard]] Index count() const { return means_.size(); }
  [[nodiscard]] bool are_numbers() const { return data_.supervision.numbers; }
  /// Per training row, the root of its weight, class weight included. Their mean square is 1.
  [[nodiscard]] const Vector& roots() const { return roots_; }

  /// Centred on these rows if `own_mean`, else on all, and scaled by the roots.
  [[nodiscard]] Matrix of(RowSet rows, bool own_mean) const;

  struct Judged {
    Head head;      ///< with gains, but no biases
    Range columns;  ///< the outputs that it reads
    double loss = 0;
    HeldOut held_out;
  };

  /// The best head for the held-out scores of `rows`: fused, and then each view's or none. `pool`
  /// are the rows that were fitted.
  [[nodiscard]] Judged judge(const std::vector<Matrix>& scores, const std::vector<Index>& rows,
                             RowSet pool) const;

 private:
  [[nodiscard]] Matrix uncentred(RowSet rows) const;
  [[nodiscard]] Judged judge_columns(Range columns, const std::vector<Matrix>& scores,
                                     const std::vector<Index>& rows, Truth truth) const;

  const TrainingSet& data_;
  NumberLoss loss_;
  Vector levels_;
  Vector roots_;
  Vector means_;
};

}  // namespace viewfold
