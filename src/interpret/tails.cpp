#include "interpret/tails.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace viewfold {

Tails::Tails(Index series, Index length, double share)
    : low_{.heaps = Matrix(series, depth(length, share)),
           .tops = Vector::Constant(series, std::numeric_limits<double>::infinity())},
      high_(low_),
      share_(share) {}

Index Tails::depth(Index length, double share) {
  return static_cast<Index>(share * static_cast<double>(length + 1)) + 2;
}

void Tails::add(const Vector& values) {
  low_.add(values, 1, length_);
  high_.add(values, -1, length_);
  ++length_;
}

std::pair<Vector, Vector> Tails::ends() const {
  const double rank = std::max(1.0, share_ * static_cast<double>(length_ + 1));
  return {low_.at_rank(rank, length_), -high_.at_rank(rank, length_)};
}

void Tails::Least::add(const Vector& values, double sign, Index length) {
  const Index size = std::min(length + 1, heaps.cols());
  for (Index series = 0; series < values.size(); ++series) {
    const double value = sign * values(series);
    if (value >= tops(series)) {
      continue;
    }
    double* heap = heaps.row(series).data();
    if (length >= heaps.cols()) {
      std::pop_heap(heap, heap + size);
    }
    heap[size - 1] = value;
    std::push_heap(heap, heap + size);
    if (size == heaps.cols()) {
      tops(series) = heap[0];
    }
  }
}

Vector Tails::Least::at_rank(double rank, Index length) const {
  const Index size = std::min(length, heaps.cols());
  const auto below = static_cast<Index>(rank) - 1;
  Vector found(heaps.rows());
  Vector sorted(size);
  for (Index series = 0; series < found.size(); ++series) {
    sorted.head(size) = heaps.row(series).head(size);
    std::sort_heap(sorted.data(), sorted.data() + size);
    found(series) =
        std::lerp(sorted(below), sorted(std::min(below + 1, size - 1)), rank - std::floor(rank));
  }
  return found;
}

}  // namespace viewfold
