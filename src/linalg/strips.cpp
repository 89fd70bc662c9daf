#include "linalg/strips.hpp"

#include <algorithm>
#include <array>

#include "linalg/aligned.hpp"
#include "linalg/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/strips.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
// clang-format off
#include <hwy/highway.h>
#include <hwy/cache_control.h>
// clang-format on

#include "linalg/register_block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace viewfold::strips::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace block = registers::HWY_NAMESPACE;
using block::kLanes;
using block::Tag;
using block::Vec;

// A strip this deep stays in the first-level cache, and a band of the left operand in the second.
constexpr Size kDepth = 128;
constexpr Size kBandRows = 120;
constexpr Size kMostRows = 8;  // of a register block
constexpr Size kCopyStride = kBandRows + (3 * kMostRows);

/// Some columns of the right operand over part of the depth, padded to whole vectors.
template <class T>
struct Strip {
  Size col;
  Size vectors;
  Size first_depth;
  Size depth;
  T* values;
};

/// Some rows of the left operand over the same part of the depth.
template <class T>
struct Band {
  Size first;
  Size rows;
  Operand<T> left;
};

template <class T, class Visit>
HWY_INLINE void for_each_strip(Size cols, Strip<T> strip, Visit visit) {
  for (Size left = (cols + kLanes<T> - 1) / kLanes<T>; left > 0; left -= strip.vectors) {
    strip.vectors = block::strip_vectors(left);
    visit(strip);
    strip.col += strip.vectors * kLanes<T>;
    strip.values += strip.vectors * kLanes<T> * strip.depth;
  }
}

template <class T>
void pack(const Product<T>& p, const Strip<T>& strip) {
  const Tag<T> tag;
  const Size width = strip.vectors * kLanes<T>;
  const Size used = std::min(width, p.cols - strip.col);
  const Size whole = p.right.col_step == 1 ? used - (used % kLanes<T>) : 0;
  const T* from =
      p.right.values + (strip.first_depth * p.right.row_step) + (strip.col * p.right.col_step);
  for (Size k = 0; k < strip.depth; ++k) {
    const T* row = from + (k * p.right.row_step);
    T* to = strip.values + (k * width);
    hn::Store(hn::Zero(tag), tag, to + width - kLanes<T>);
    for (Size col = 0; col < whole; col += kLanes<T>) {
      hn::Store(hn::LoadU(tag, row + col), tag, to + col);
    }
    for (Size col = whole; col < used; ++col) {
      to[col] = row[col * p.right.col_step];
    }
  }
}

/// A transposed operand is read a few numbers from each of its lines, which evict one another when
/// they lie a power of two apart. A compact copy pays once several strips read it.
template <class T>
Operand<T> compact_copy(const Band<T>& band, Size depth, T* buffer) {
  for (Size k = 0; k < depth; ++k) {
    std::copy_n(band.left.values + (k * band.left.col_step), band.rows, buffer + (k * kCopyStride));
  }
  return {buffer, 1, kCopyStride};
}

template <Size kRows, Size kVectors, class T>
HWY_NOINLINE void add_strip(const Product<T>& p, const Band<T>& band, const Strip<T>& strip) {
  constexpr Size kWidth = kVectors * kLanes<T>;
  const Tag<T> tag;
  const Size used = std::min(kWidth, p.cols - strip.col);
  const auto alpha = hn::Set(tag, p.alpha);
  const Size first = p.lower_only ? std::max<Size>(strip.col - band.first, 0) : 0;
  for (Size row = first; row < band.rows; row += kRows) {
    // The last block moves up to fit, and leaves the rows that it repeats alone.
    const Size top = std::min(row, band.rows - kRows);
    T* out = p.out + ((band.first + top) * p.out_stride) + strip.col;
    block::Vectors<Tag<T>, kRows * kVectors> sums;
#pragma GCC unroll 32
    for (Size at = 0; at < kRows * kVectors; ++at) {
      sums[at] = hn::Zero(tag);
      hwy::Prefetch(out + (at / kVectors * p.out_stride) +
                    std::min(at % kVectors * kLanes<T>, used));
    }
    block::add_products<kRows, kVectors, T>(
        {band.left.values + (top * band.left.row_step), band.left.row_step, band.left.col_step,
         strip.values, kWidth, strip.depth},
        sums);
    if (top == row && used == kWidth) {
#pragma GCC unroll 32
      for (Size at = 0; at < kRows * kVectors; ++at) {
        T* place = out + (at / kVectors * p.out_stride) + (at % kVectors * kLanes<T>);
        hn::StoreU(hn::MulAdd(alpha, sums[at], hn::LoadU(tag, place)), tag, place);
      }
      continue;
    }
    std::array<T, kRows * kWidth> edge;
#pragma GCC unroll 32
    for (Size at = 0; at < kRows * kVectors; ++at) {
      hn::StoreU(sums[at], tag, edge.data() + (at * kLanes<T>));
    }
    for (Size i = row - top; i < kRows; ++i) {
      for (Size col = 0; col < used; ++col) {
        out[(i * p.out_stride) + col] += p.alpha * edge[(i * kWidth) + col];
      }
    }
  }
}

template <Size kVectors, class T>
void add_band(const Product<T>& p, const Band<T>& band, const Strip<T>& strip) {
  constexpr Size kRows =
      block::kManyRegisters ? (kVectors < 4 ? kMostRows : 6) : (kVectors < 3 ? 6 : 4);
  (band.rows < kRows ? add_strip<1, kVectors, T> : add_strip<kRows, kVectors, T>)(p, band, strip);
}

template <class T>
void add_product(const Product<T>& p) {
  const Size strip_numbers = std::min(kDepth, p.depth) * (p.cols + kLanes<T>);
  const bool copy_left = p.left.row_step == 1 && p.cols > 2 * block::kWidest * kLanes<T>;
  const auto packed = allocate_aligned<T>(strip_numbers + (copy_left ? kDepth * kCopyStride : 0));
  const Size layers = (p.depth + kDepth - 1) / kDepth;
  for (Size layer = 0; layer < layers; ++layer) {
    const Size first_depth = p.depth * layer / layers;
    const Strip<T> start{0, 0, first_depth, (p.depth * (layer + 1) / layers) - first_depth,
                         packed.get()};
    for_each_strip(p.cols, start, [&](const Strip<T>& strip) HWY_ATTR { pack(p, strip); });
    for (Band<T> band{}; band.first < p.rows; band.first += band.rows) {
      const Size left = p.rows - band.first;
      band.rows = left < kBandRows + kMostRows ? left : kBandRows;
      band.left = p.left;
      band.left.values += (band.first * p.left.row_step) + (first_depth * p.left.col_step);
      if (copy_left) {
        band.left = compact_copy(band, start.depth, packed.get() + strip_numbers);
      }
      for_each_strip(p.cols, start, [&](const Strip<T>& strip) HWY_ATTR {
        std::array{add_band<1, T>, add_band<2, T>, add_band<3, T>,
                   add_band<block::kWidest, T>}[strip.vectors - 1](p, band, strip);
      });
    }
  }
}

bool has_wide_vectors() { return kLanes<float> >= 8; }
void add_float(const Product<float>& product) { add_product(product); }
void add_double(const Product<double>& product) { add_product(product); }

}  // namespace viewfold::strips::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace viewfold::strips {

HWY_EXPORT(has_wide_vectors);
HWY_EXPORT(add_float);
HWY_EXPORT(add_double);

bool are_fast() { return HWY_DYNAMIC_DISPATCH(has_wide_vectors)(); }
void add(const Product<float>& product) { HWY_DYNAMIC_DISPATCH(add_float)(product); }
void add(const Product<double>& product) { HWY_DYNAMIC_DISPATCH(add_double)(product); }

}  // namespace viewfold::strips
#endif
