#include "linalg/simd.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "linalg/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
// clang-format off
#include <hwy/highway.h>
#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include "linalg/register_block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace viewfold::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using registers::HWY_NAMESPACE::Vectors;

// The compiler vectorises the plain loops here for each target.
template <class In, class Out>
HWY_INLINE void standardise(const In* HWY_RESTRICT x, const double* HWY_RESTRICT mean,
                            const double* HWY_RESTRICT scale, Size size, Out* HWY_RESTRICT out) {
  for (Size at = 0; at < size; ++at) {
    out[at] = static_cast<Out>((x[at] - mean[at]) * scale[at]);
  }
}

/// gather_rows or scatter_rows on the columns from `col` on, with kVectors vectors of the dense row
/// in registers at a time. Returns the first column that is left.
template <bool kGather, Size kVectors, class D, class T>
HWY_INLINE Size sparse_axpy_by(D tag, const SparseRow& row, const T* from, Size stride, Size col,
                               Size size, T* to) {
  const auto lanes = static_cast<Size>(hn::Lanes(tag));
  for (; col + (kVectors * lanes) <= size; col += kVectors * lanes) {
    Vectors<D, kVectors> held;
#pragma GCC unroll 8
    for (Size at = 0; at < kVectors; ++at) {
      held[at] = hn::LoadU(tag, (kGather ? to : from) + col + (at * lanes));
    }
    for (Size entry = 0; entry < row.count; ++entry) {
      const auto weight = hn::Set(tag, static_cast<T>(row.values[entry]));
      const Size first = (row.columns[entry] * stride) + col;
#pragma GCC unroll 8
      for (Size at = 0; at < kVectors; ++at) {
        const Size place = first + (at * lanes);
        if constexpr (kGather) {
          held[at] = hn::MulAdd(weight, hn::LoadU(tag, from + place), held[at]);
        } else {
          hn::StoreU(hn::MulAdd(weight, held[at], hn::LoadU(tag, to + place)), tag, to + place);
        }
      }
    }
#pragma GCC unroll 8
    for (Size at = 0; at < (kGather ? kVectors : 0); ++at) {
      hn::StoreU(held[at], tag, to + col + (at * lanes));
    }
  }
  return col;
}

template <bool kGather, class T>
HWY_INLINE void sparse_axpy(const SparseRow& row, const T* from, Size stride, Size size, T* to) {
  const hn::ScalableTag<T> tag;
  Size col = sparse_axpy_by<kGather, 8>(tag, row, from, stride, 0, size, to);
  col = sparse_axpy_by<kGather, 4>(tag, row, from, stride, col, size, to);
  col = sparse_axpy_by<kGather, 2>(tag, row, from, stride, col, size, to);
  col = sparse_axpy_by<kGather, 1>(tag, row, from, stride, col, size, to);
  col = sparse_axpy_by<kGather, 1>(hn::CappedTag<T, 2>(), row, from, stride, col, size, to);
  sparse_axpy_by<kGather, 1>(hn::CappedTag<T, 1>(), row, from, stride, col, size, to);
}

template <class D>
HWY_INLINE auto load_wide(D tag, const float* x) {
  return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, D>(), x));
}

template <class D>
HWY_INLINE auto load_wide(D tag, const double* x) {
  return hn::LoadU(tag, x);
}

/// Takes kVectors vectors of columns at a time from `col` on, and returns where it stopped.
template <Size kVectors, class D, class T>
HWY_INLINE Size add_rows_by(D tag, const WeightedRows<T>& mix, const double* mean,
                            const double* scale, Size col, Size size, double* out) {
  const auto lanes = static_cast<Size>(hn::Lanes(tag));
  for (; col + (kVectors * lanes) <= size; col += kVectors * lanes) {
    Vectors<D, kVectors> sums;
#pragma GCC unroll 4
    for (Size at = 0; at < kVectors; ++at) {
      sums[at] = hn::Zero(tag);
    }
    for (Size row = 0; row < mix.count; ++row) {
#pragma GCC unroll 4
      for (Size at = 0; at < kVectors; ++at) {
        const Size own = col + (at * lanes);
        const auto centred =
            hn::Sub(load_wide(tag, mix.rows[row] + own), hn::LoadU(tag, mean + own));
        sums[at] = hn::MulAdd(hn::Set(tag, mix.weights[row]), centred, sums[at]);
      }
    }
#pragma GCC unroll 4
    for (Size at = 0; at < kVectors; ++at) {
      const Size own = col + (at * lanes);
      hn::StoreU(hn::MulAdd(sums[at], hn::LoadU(tag, scale + own), hn::LoadU(tag, out + own)), tag,
                 out + own);
    }
  }
  return col;
}

template <class T>
HWY_INLINE void add_rows(const WeightedRows<T>& mix, const double* mean, const double* scale,
                         Size size, double* out) {
  const hn::ScalableTag<double> tag;
  Size col = add_rows_by<4>(tag, mix, mean, scale, 0, size, out);
  col = add_rows_by<1>(tag, mix, mean, scale, col, size, out);
  add_rows_by<1>(hn::CappedTag<double, 1>(), mix, mean, scale, col, size, out);
}

template <class D, class T>
HWY_INLINE void add_strip(D tag, const T* x, Size rows, Size col, Size stride, Size ahead,
                          const ColumnTotals& totals) {
  const auto shift = hn::LoadU(tag, totals.shift + col);
  auto sum = hn::LoadU(tag, totals.sum + col);
  auto squares = hn::LoadU(tag, totals.sum_of_squares + col);
  auto least = hn::LoadU(tag, totals.least + col);
  auto greatest = hn::LoadU(tag, totals.greatest + col);
  for (Size row = 0; row < rows; ++row) {
    const T* at = x + (row * stride) + col;
    // Reading by strips defeats the processor's own prefetching.
    hwy::Prefetch(at + ahead);
    const auto value = load_wide(tag, at);
    const auto shifted = hn::Sub(value, shift);
    sum = hn::Add(sum, shifted);
    squares = hn::MulAdd(shifted, shifted, squares);
    least = hn::Min(least, value);
    greatest = hn::Max(greatest, value);
  }
  hn::StoreU(sum, tag, totals.sum + col);
  hn::StoreU(squares, tag, totals.sum_of_squares + col);
  hn::StoreU(least, tag, totals.least + col);
  hn::StoreU(greatest, tag, totals.greatest + col);
}

template <class T>
HWY_INLINE void add_to_totals(const T* x, Size rows, Size cols, Size stride,
                              const ColumnTotals& totals) {
  constexpr Size kRowsInRegisters = 8;
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<Size>(hn::Lanes(tag));
  for (Size first = 0; first < rows; first += kRowsInRegisters) {
    const Size count = std::min(kRowsInRegisters, rows - first);
    const T* strip = x + (first * stride);
    const Size ahead = std::min(kRowsInRegisters, rows - first - count) * stride;
    Size col = 0;
    for (; col + lanes <= cols; col += lanes) {
      add_strip(tag, strip, count, col, stride, ahead, totals);
    }
    for (; col < cols; ++col) {
      add_strip(hn::CappedTag<double, 1>(), strip, count, col, stride, 0, totals);
    }
  }
}

template <class D>
HWY_INLINE void exp_lanes(D tag, double* x) {
  hn::StoreU(hn::Exp(tag, hn::Min(hn::LoadU(tag, x), hn::Zero(tag))), tag, x);
}

void exp_of_negative(double* x, Size size) {
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<Size>(hn::Lanes(tag));
  Size at = 0;
  for (; at + lanes <= size; at += lanes) {
    exp_lanes(tag, x + at);
  }
  for (; at < size; ++at) {
    exp_lanes(hn::CappedTag<double, 1>(), x + at);
  }
}

template <class D>
HWY_INLINE void cos_and_sin_lanes(D tag, double* x, double* sines) {
  // Highway's functions hold only for moderate angles, and a far row can give any.
  const auto turn = hn::Set(tag, 2 * std::numbers::pi);
  auto angle = hn::LoadU(tag, x);
  angle = hn::NegMulAdd(hn::Round(hn::Div(angle, turn)), turn, angle);
  angle = hn::Min(hn::Max(angle, hn::Neg(turn)), turn);
  hn::StoreU(hn::Sin(tag, angle), tag, sines);
  hn::StoreU(hn::Cos(tag, angle), tag, x);
}

void cos_and_sin(double* x, double* sines, Size size) {
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<Size>(hn::Lanes(tag));
  Size at = 0;
  for (; at + lanes <= size; at += lanes) {
    cos_and_sin_lanes(tag, x + at, sines + at);
  }
  for (; at < size; ++at) {
    cos_and_sin_lanes(hn::CappedTag<double, 1>(), x + at, sines + at);
  }
}

double city_block(const double* a, const double* b, Size size) {
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<Size>(hn::Lanes(tag));
  auto even = hn::Zero(tag);
  auto odd = even;
  Size at = 0;
  for (; at + (2 * lanes) <= size; at += 2 * lanes) {
    even = hn::Add(even, hn::Abs(hn::Sub(hn::LoadU(tag, a + at), hn::LoadU(tag, b + at))));
    odd = hn::Add(odd,
                  hn::Abs(hn::Sub(hn::LoadU(tag, a + at + lanes), hn::LoadU(tag, b + at + lanes))));
  }
  double sum = hn::GetLane(hn::SumOfLanes(tag, hn::Add(even, odd)));
  for (; at < size; ++at) {
    sum += std::abs(a[at] - b[at]);
  }
  return sum;
}

template <Size kRows>
HWY_INLINE void add_symmetric_band(const double* lower, Size stride, Size first, const double* x,
                                   double* y) {
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<Size>(hn::Lanes(tag));
  Vectors<hn::ScalableTag<double>, kRows> sums;
  Vectors<hn::ScalableTag<double>, kRows> weights;
#pragma GCC unroll 4
  for (Size row = 0; row < kRows; ++row) {
    sums[row] = hn::Zero(tag);
    weights[row] = hn::Set(tag, x[first + row]);
  }
  Size col = 0;
  for (; col + lanes <= first; col += lanes) {
    auto mirrored = hn::LoadU(tag, y + col);
#pragma GCC unroll 4
    for (Size row = 0; row < kRows; ++row) {
      const auto entries = hn::LoadU(tag, lower + ((first + row) * stride) + col);
      sums[row] = hn::MulAdd(entries, hn::LoadU(tag, x + col), sums[row]);
      mirrored = hn::MulAdd(entries, weights[row], mirrored);
    }
    hn::StoreU(mirrored, tag, y + col);
  }
#pragma GCC unroll 4
  for (Size row = 0; row < kRows; ++row) {
    const Size own = first + row;
    const double* entries = lower + (own * stride);
    double sum = hn::GetLane(hn::SumOfLanes(tag, sums[row])) + (entries[own] * x[own]);
    for (Size rest = col; rest < own; ++rest) {
      sum += entries[rest] * x[rest];
      y[rest] += entries[rest] * x[own];
    }
    y[own] += sum;
  }
}

void add_symmetric_rows(const double* lower, Size stride, Size first, Size end, const double* x,
                        double* y) {
  for (; first + 4 <= end; first += 4) {
    add_symmetric_band<4>(lower, stride, first, x, y);
  }
  for (; first < end; ++first) {
    add_symmetric_band<1>(lower, stride, first, x, y);
  }
}

// Highway dispatches plain functions only. Without its type, a call on one of our structs would
// find the dispatching function again.
void standardise_ff(const float* x, const double* mean, const double* scale, Size size,
                    float* out) {
  standardise(x, mean, scale, size, out);
}
void standardise_fd(const float* x, const double* mean, const double* scale, Size size,
                    double* out) {
  standardise(x, mean, scale, size, out);
}
void standardise_df(const double* x, const double* mean, const double* scale, Size size,
                    float* out) {
  standardise(x, mean, scale, size, out);
}
void standardise_dd(const double* x, const double* mean, const double* scale, Size size,
                    double* out) {
  standardise(x, mean, scale, size, out);
}
void gather_f(const SparseRow& row, const float* matrix, Size stride, Size size, float* out) {
  sparse_axpy<true>(row, matrix, stride, size, out);
}
void gather_d(const SparseRow& row, const double* matrix, Size stride, Size size, double* out) {
  sparse_axpy<true>(row, matrix, stride, size, out);
}
void scatter_f(const SparseRow& row, const float* x, Size stride, Size size, float* matrix) {
  sparse_axpy<false>(row, x, stride, size, matrix);
}
void scatter_d(const SparseRow& row, const double* x, Size stride, Size size, double* matrix) {
  sparse_axpy<false>(row, x, stride, size, matrix);
}
void add_rows_f(const WeightedRows<float>& mix, const double* mean, const double* scale, Size size,
                double* out) {
  add_rows<float>(mix, mean, scale, size, out);
}
void add_rows_d(const WeightedRows<double>& mix, const double* mean, const double* scale, Size size,
                double* out) {
  add_rows<double>(mix, mean, scale, size, out);
}
void add_to_totals_f(const float* x, Size rows, Size cols, Size stride,
                     const ColumnTotals& totals) {
  add_to_totals<float>(x, rows, cols, stride, totals);
}
void add_to_totals_d(const double* x, Size rows, Size cols, Size stride,
                     const ColumnTotals& totals) {
  add_to_totals<double>(x, rows, cols, stride, totals);
}

}  // namespace viewfold::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace viewfold::simd {

HWY_EXPORT(standardise_ff);
HWY_EXPORT(standardise_fd);
HWY_EXPORT(standardise_df);
HWY_EXPORT(standardise_dd);
HWY_EXPORT(gather_f);
HWY_EXPORT(gather_d);
HWY_EXPORT(scatter_f);
HWY_EXPORT(scatter_d);
HWY_EXPORT(add_to_totals_f);
HWY_EXPORT(add_to_totals_d);
HWY_EXPORT(exp_of_negative);
HWY_EXPORT(cos_and_sin);
HWY_EXPORT(city_block);
HWY_EXPORT(add_symmetric_rows);
HWY_EXPORT(add_rows_f);
HWY_EXPORT(add_rows_d);

void standardise(const float* x, const double* mean, const double* scale, Size size, float* out) {
  HWY_DYNAMIC_DISPATCH(standardise_ff)(x, mean, scale, size, out);
}
void standardise(const float* x, const double* mean, const double* scale, Size size, double* out) {
  HWY_DYNAMIC_DISPATCH(standardise_fd)(x, mean, scale, size, out);
}
void standardise(const double* x, const double* mean, const double* scale, Size size, float* out) {
  HWY_DYNAMIC_DISPATCH(standardise_df)(x, mean, scale, size, out);
}
void standardise(const double* x, const double* mean, const double* scale, Size size, double* out) {
  HWY_DYNAMIC_DISPATCH(standardise_dd)(x, mean, scale, size, out);
}
void gather_rows(const SparseRow& row, const float* matrix, Size stride, Size size, float* out) {
  HWY_DYNAMIC_DISPATCH(gather_f)(row, matrix, stride, size, out);
}
void gather_rows(const SparseRow& row, const double* matrix, Size stride, Size size, double* out) {
  HWY_DYNAMIC_DISPATCH(gather_d)(row, matrix, stride, size, out);
}
void scatter_rows(const SparseRow& row, const float* x, Size stride, Size size, float* matrix) {
  HWY_DYNAMIC_DISPATCH(scatter_f)(row, x, stride, size, matrix);
}
void scatter_rows(const SparseRow& row, const double* x, Size stride, Size size, double* matrix) {
  HWY_DYNAMIC_DISPATCH(scatter_d)(row, x, stride, size, matrix);
}
void add_to_totals(const float* x, Size rows, Size cols, Size stride, const ColumnTotals& totals) {
  HWY_DYNAMIC_DISPATCH(add_to_totals_f)(x, rows, cols, stride, totals);
}
void add_to_totals(const double* x, Size rows, Size cols, Size stride, const ColumnTotals& totals) {
  HWY_DYNAMIC_DISPATCH(add_to_totals_d)(x, rows, cols, stride, totals);
}
double city_block(const double* a, const double* b, Size size) {
  return HWY_DYNAMIC_DISPATCH(city_block)(a, b, size);
}
void add_symmetric_rows(const double* lower, Size stride, Size first, Size end, const double* x,
                        double* y) {
  HWY_DYNAMIC_DISPATCH(add_symmetric_rows)(lower, stride, first, end, x, y);
}
void cos_and_sin(double* x, double* sines, Size size) {
  HWY_DYNAMIC_DISPATCH(cos_and_sin)(x, sines, size);
}
void exp_of_negative(double* x, Size size) { HWY_DYNAMIC_DISPATCH(exp_of_negative)(x, size); }
void add_rows(const WeightedRows<float>& mix, const double* mean, const double* scale, Size size,
              double* out) {
  HWY_DYNAMIC_DISPATCH(add_rows_f)(mix, mean, scale, size, out);
}
void add_rows(const WeightedRows<double>& mix, const double* mean, const double* scale, Size size,
              double* out) {
  HWY_DYNAMIC_DISPATCH(add_rows_d)(mix, mean, scale, size, out);
}

}  // namespace viewfold::simd
#endif
