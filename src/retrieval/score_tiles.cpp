#include "retrieval/score_tiles.hpp"

#include "linalg/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "retrieval/score_tiles.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

#include "linalg/register_block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace viewfold::score_tiles::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace block = registers::HWY_NAMESPACE;

constexpr Size kLanes = block::kLanes<float>;

void largest(const float* tile, Size rows, float* means) {
  const block::Tag<float> tag;
  for (Size col = 0; col < kWidth; col += kLanes) {
    block::Vectors<block::Tag<float>, kHubNeighbours> best;
    for (Size at = 0; at < kHubNeighbours; ++at) {
      best[at] = hn::Set(tag, -2);  // below every cosine
    }
    for (Size row = 0; row < rows; ++row) {
      // An insertion sort in each lane, without branches.
      auto value = hn::LoadU(tag, tile + (row * kWidth) + col);
#pragma GCC unroll 16
      for (Size at = 0; at < kHubNeighbours; ++at) {
        const auto lower = hn::Min(best[at], value);
        best[at] = hn::Max(best[at], value);
        value = lower;
      }
    }
    auto sum = hn::Zero(tag);
    for (Size at = 0; at < kHubNeighbours; ++at) {
      sum = hn::Add(sum, best[at]);
    }
    hn::StoreU(hn::Div(sum, hn::Set(tag, kHubNeighbours)), tag, means + col);
  }
}

Size reaching(const float* tile, Size rows, const float* penalties, const float* thresholds,
              Size* found) {
  const block::Tag<float> tag;
  Size count = 0;
  for (Size row = 0; row < rows; ++row, tile += kWidth) {
    auto most = hn::Sub(hn::LoadU(tag, tile), hn::LoadU(tag, penalties));
    for (Size col = kLanes; col < kWidth; col += kLanes) {
      most = hn::Max(most, hn::Sub(hn::LoadU(tag, tile + col), hn::LoadU(tag, penalties + col)));
    }
    found[count] = row;
    count += hn::AllFalse(tag, hn::Ge(most, hn::Set(tag, thresholds[row]))) ? 0 : 1;
  }
  return count;
}

}  // namespace viewfold::score_tiles::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace viewfold::score_tiles {

HWY_EXPORT(largest);
HWY_EXPORT(reaching);

void mean_of_largest(const float* tile, Size rows, float* means) {
  HWY_DYNAMIC_DISPATCH(largest)(tile, rows, means);
}

Size rows_reaching(const float* tile, Size rows, const float* penalties, const float* thresholds,
                   Size* found) {
  return HWY_DYNAMIC_DISPATCH(reaching)(tile, rows, penalties, thresholds, found);
}

}  // namespace viewfold::score_tiles
#endif
