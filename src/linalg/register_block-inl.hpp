// The micro-kernel of our own matrix products. Highway compiles it once per instruction set, so
// the guard toggles with the target.
#if defined(VIEWFOLD_REGISTER_BLOCK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VIEWFOLD_REGISTER_BLOCK_INL
#undef VIEWFOLD_REGISTER_BLOCK_INL
#else
#define VIEWFOLD_REGISTER_BLOCK_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace viewfold::registers::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Size = std::ptrdiff_t;

template <class T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr Size kLanes = hn::MaxLanes(Tag<T>());

/// Vectors that stay in registers. On ARM, a generated constructor such as std::array's lacks the
/// target attribute that the vectors' own needs.
template <class D, Size kCount>
struct Vectors {
  HWY_INLINE Vectors() {}  // NOLINT(modernize-use-equals-default)
  HWY_INLINE hn::Vec<D>& operator[](Size at) { return items[at]; }
  hn::Vec<D> items[kCount];  // NOLINT(modernize-avoid-c-arrays)
};

constexpr bool kManyRegisters = kLanes<float> == 16;
/// The most vectors across a block.
constexpr Size kWidest = kManyRegisters ? 4 : 3;

/// How many of the remaining vectors the next strip takes. A lone last vector would load more than
/// it multiplies, so the last two strips share.
constexpr Size strip_vectors(Size remaining) {
  return remaining == kWidest + 1 ? kWidest - 1 : std::min(remaining, kWidest);
}

/// left(i, k) = left[i * row_step + k * depth_step]. The rows of `right` are aligned to vectors.
template <class T>
struct Operands {
  const T* left;
  Size row_step;
  Size depth_step;
  const T* right;
  Size stride;
  Size depth;
};

/// sums += left right, for a block of kRows rows and kVectors vectors that stays in registers.
template <Size kRows, Size kVectors, class T>
HWY_INLINE void add_products(const Operands<T>& in, Vectors<Tag<T>, kRows * kVectors>& sums) {
  const Tag<T> tag;
  const T* left = in.left;
  const T* right = in.right;
  for (Size k = 0; k < in.depth; ++k, left += in.depth_step, right += in.stride) {
#pragma GCC unroll 32
    for (Size at = 0; at < kRows * kVectors; ++at) {
      sums[at] = hn::MulAdd(hn::Set(tag, left[at / kVectors * in.row_step]),
                            hn::Load(tag, right + (at % kVectors * kLanes<T>)), sums[at]);
    }
  }
}

}  // namespace viewfold::registers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
