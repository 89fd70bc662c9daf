#include "graph/screen.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "linalg/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "graph/screen.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

#include "linalg/register_block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace viewfold::screen::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace block = registers::HWY_NAMESPACE;

constexpr Size kLanes = block::kLanes<float>;

constexpr Size kVectors = kLanes == 1 ? 4 : block::kWidest;
constexpr Size kWidth = kVectors * kLanes;
static_assert(kWidth % kRows == 0 && kWidth <= 64);
constexpr Size kCachedRows = 256;

struct Bounds {
  std::array<float, kRows * kWidth> values;
  std::array<std::uint64_t, kRows> within;  // a bit per column
};

HWY_NOINLINE void bound_block(const Job& job, Size row, Size col, Bounds& bounds) {
  const block::Tag<float> tag;
  block::Vectors<block::Tag<float>, kRows * kVectors> sums;
#pragma GCC unroll 32
  for (Size at = 0; at < kRows * kVectors; ++at) {
    sums[at] = hn::Zero(tag);
  }
  block::add_products<kRows, kVectors, float>(
      {job.queries.values + (row * job.depth), job.depth, 1,
       job.references.values + (col * job.depth), kWidth, job.depth},
      sums);
  bounds.within = {};
#pragma GCC unroll 32
  for (Size at = 0; at < kRows * kVectors; ++at) {
    const Size query = at / kVectors;
    const Size offset = at % kVectors * kLanes;
    const auto bound = hn::Add(hn::Add(sums[at], hn::Set(tag, job.queries.terms[row + query])),
                               hn::LoadU(tag, job.references.terms + col + offset));
    auto limit = hn::Set(tag, job.queries.limits[row + query]);
    if (job.references.limits != nullptr) {
      limit = hn::Max(limit, hn::LoadU(tag, job.references.limits + col + offset));
    }
    hn::StoreU(bound, tag, bounds.values.data() + (at * kLanes));
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(tag, hn::Le(bound, limit), bits.data());
    bounds.within[query] |= (bits[0] | (std::uint64_t{bits[1]} << 8U)) << offset;
  }
}

void screen_block(const Job& job, Size row, Size col, const Report& report) {
  const Size end_row = std::min(row + kRows, job.queries.count);
  if (col >= job.end[end_row - 1] || col + kWidth <= job.first[row]) {
    return;
  }
  Bounds bounds;
  bound_block(job, row, col, bounds);
  for (Size query = row; query < end_row; ++query) {
    for (std::uint64_t bits = bounds.within[query - row]; bits != 0; bits &= bits - 1) {
      const Size offset = std::countr_zero(bits);
      if (col + offset >= job.first[query] && col + offset < job.end[query]) {
        report(query, col + offset, bounds.values[((query - row) * kWidth) + offset]);
      }
    }
  }
}

void screen_all(const Job& job, const Report& report) {
  for (Size first = 0; first < job.queries.count; first += kCachedRows) {
    for (Size col = 0; col < job.references.count; col += kWidth) {
      for (Size row = first; row < std::min(first + kCachedRows, job.queries.count); row += kRows) {
        screen_block(job, row, col, report);
      }
    }
  }
}

Size width() { return kWidth; }

}  // namespace viewfold::screen::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace viewfold::screen {

HWY_EXPORT(width);
HWY_EXPORT(screen_all);

Size strip_width() { return HWY_DYNAMIC_DISPATCH(width)(); }
void run(const Job& job, const Report& report) { HWY_DYNAMIC_DISPATCH(screen_all)(job, report); }

}  // namespace viewfold::screen
#endif
