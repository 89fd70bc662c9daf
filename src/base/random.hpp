#pragma once

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "viewfold/matrix.hpp"

namespace viewfold {

/// Seeded draws that are the same under every standard library, which std::shuffle and the
/// standard distributions are not. Different `stream`s of one seed are independent.
class Random {
 public:
  explicit Random(Index seed, Index stream = 0)
      : engine_(static_cast<std::uint64_t>(seed) +
                (static_cast<std::uint64_t>(stream) * kGoldenRatio)) {}

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }

  /// Mean 0 and variance 1, and close to normal: the sum of four uniform draws of 16 bits.
  double near_normal() {
    const std::uint64_t bits = engine_();
    const std::uint64_t sum =
        (bits & 0xFFFFU) + ((bits >> 16U) & 0xFFFFU) + ((bits >> 32U) & 0xFFFFU) + (bits >> 48U);
    return (static_cast<double>(sum) - (2 * 65535.0)) * (std::numbers::sqrt3 / 65536);
  }

  /// Uniform on 0 ... bound - 1.
  Index below(Index bound) {
    return static_cast<Index>(engine_() % static_cast<std::uint64_t>(bound));
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (auto left = static_cast<Index>(items.size()); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

  std::vector<Index> permutation(Index count) {
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    shuffle(order);
    return order;
  }

  /// `most` of 0 ... count - 1, or all of them if they are fewer, in rising order.
  std::vector<Index> sample(Index count, Index most) {
    std::vector<Index> chosen = permutation(count);
    chosen.resize(std::min(count, most));
    std::sort(chosen.begin(), chosen.end());
    return chosen;
  }

 private:
  static constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  std::mt19937_64 engine_;
};

}  // namespace viewfold
