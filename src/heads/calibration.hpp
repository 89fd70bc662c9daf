#pragma once

#include <cstdint>
#include <vector>

#include "training/training_set.hpp"
#include "viewfold/model.hpp"

// Scales a head's outputs so that they are right on rows that it has not seen.
namespace viewfold {

/// What the held-out rows really are.
struct Truth {
  std::vector<std::int32_t> codes;  ///< per row, for classes
  Matrix targets;                   ///< per row and output, less the baseline, for numbers
  Vector weights;                   ///< per row; 0 for one whose class nothing else could teach
  Vector confidence;                ///< empty, or per row the chance that its class is right
};

struct Calibration {
  double gain = 1;
  double loss = 0;  ///< the mean log loss, or squared error, at that gain
};

/// Temperature scaling for classes, and least squares for numbers. `scores` have a row for each
/// row of `truth`, and one that is NaN does not count.
Calibration calibrate(const Matrix& scores, const Vector& baseline, const Truth& truth);

/// Sets the gain of each of `head.views`, and the redundancy, from their held-out scores.
void calibrate_views(Head& head, const std::vector<Matrix>& scores, const Truth& truth);

/// A head with only its classes and baseline. `totals` are the weights of the classes' rows.
Head head_for_classes(const TrainingSet& data, const Vector& totals);

/// `Truth::confidence` of some rows, from that of all the training labels; empty if that is.
Vector held_out_confidence(const Vector& confidence, const std::vector<Index>& rows);

}  // namespace viewfold
