#pragma once

// Include before Highway. Our kernels keep arrays of vectors, which scalable vectors do not allow,
// and processors between the baseline and AVX2 are too rare to compile for.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
