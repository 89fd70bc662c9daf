#pragma once

#include <cstddef>
#include <cstdint>

// The inner loops of the softmax kernel. Each 64 x 64 tile of logits is multiplied out,
// exponentiated and consumed while it is in the first-level cache.
namespace viewfold::tiles {

using Size = std::ptrdiff_t;

inline constexpr Size kSide = 64;
/// Rows are padded to a multiple of this many bytes, the widest vector.
inline constexpr Size kVectorBytes = 64;

/// While every base-2 logit is within this of zero, powers and their products with inverse sums
/// stay normal numbers, and rows and columns can share one unshifted power.
template <class T>
inline constexpr T kSharedRange = sizeof(T) == sizeof(float) ? 30 : 250;

enum class Pass : std::uint8_t {
  maxima,    ///< totals = the largest logit
  sums,      ///< totals += 2^(logit - shift)
  gradients  ///< with G = the sum of weight * 2^(logit - shift): a_gradient += G b, and likewise b
};

/// Every array is aligned to kVectorBytes and padded with zeros to whole tiles.
template <class T>
struct Side {
  Size count = 0;
  const T* vectors = nullptr;  ///< count x stride
  const T* groups = nullptr;   ///< a row and a column of the same group are left out; may be null
  const T* shifts = nullptr;   ///< null on both sides to share one power
  const T* weights = nullptr;
  T* totals = nullptr;
  T* gradient = nullptr;  ///< count x stride; null to skip it
};

template <class T>
struct Job {
  Pass pass = Pass::sums;
  Size depth = 0;
  Size stride = 0;
  Side<T> rows;
  Side<T> cols;
  /// The column vectors times the logit scale, transposed tile by tile: depth x kSide each.
  const T* panels = nullptr;
};

/// In tiles. Areas that share no row and no column may run at the same time.
struct Area {
  Size first_row;
  Size end_row;
  Size first_col;
  Size end_col;
};

/// Powers of two have a relative error under 3 units in the last place.
void run(const Job<float>& job, const Area& area);
void run(const Job<double>& job, const Area& area);

}  // namespace viewfold::tiles
