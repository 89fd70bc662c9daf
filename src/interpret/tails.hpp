#pragma once

#include <vector>

#include "viewfold/matrix.hpp"

namespace viewfold {

/// The two tails of many series of numbers: all that an interval needs of a thousand resamples, in
/// a twentieth of the memory.
class Tails {
 public:
  /// For the quantiles `share` and 1 - `share` of series with up to `length` values.
  Tails(Index series, Index length, double share);

  /// The values that it holds of each tail of each series.
  static Index depth(Index length, double share);

  /// One more value of every series.
  void add(const Vector& values);

  [[nodiscard]] Index length() const { return length_; }

  /// Per series, the two quantiles, at rank share (length + 1) from each end.
  [[nodiscard]] std::pair<Vector, Vector> ends() const;

 private:
  /// The least values of each series, in a heap with the largest of them first.
  struct Least {
    Matrix heaps;
    Vector tops;  // a copy of the first column, which most values are compared with and no more

    void add(const Vector& values, double sign, Index length);
    [[nodiscard]] Vector at_rank(double rank, Index length) const;
  };

  Least low_;
  Least high_;  // of the negated values
  double share_;
  Index length_ = 0;
};

}  // namespace viewfold
