#include "contrastive/softmax_tiles.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "linalg/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "contrastive/softmax_tiles.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

#include "linalg/register_block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace viewfold::tiles::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using registers::HWY_NAMESPACE::kLanes;
using registers::HWY_NAMESPACE::Tag;
using registers::HWY_NAMESPACE::Vec;
namespace block = registers::HWY_NAMESPACE;

/// An exponent whose power is negligible but, even times a weight, not yet a slow denormal.
template <class T>
constexpr T kLeastExponent = sizeof(T) == sizeof(float) ? -80 : -600;
constexpr float kMaskedLogit = -1e30F;

/// Taylor coefficients of 2^x, enough of them for full precision on [-1/2, 1/2].
template <class T>
constexpr auto kPowerSeries = [] {
  std::array<T, sizeof(T) == sizeof(float) ? 7 : 13> terms{};
  double term = 1;
  for (std::size_t power = 0; power < terms.size(); ++power) {
    terms[power] = static_cast<T>(term);
    term *= std::numbers::ln2 / static_cast<double>(power + 1);
  }
  return terms;
}();

/// 2^x for an x whose power is a normal number. Highway's Exp guards every range, and takes twice
/// the instructions.
template <class T>
HWY_INLINE Vec<T> exp2(Vec<T> x) {
  const Tag<T> tag;
  const hn::RebindToSigned<Tag<T>> integers;
  constexpr int kMantissaBits = sizeof(T) == sizeof(float) ? 23 : 52;
  // Adding 1.5 * 2^mantissa rounds x and leaves the whole number in the low bits.
  const auto rounder = hn::Set(tag, static_cast<T>(3ULL << (kMantissaBits - 1U)));
  const auto rounded = hn::Add(x, rounder);
  const auto fraction = hn::Sub(x, hn::Sub(rounded, rounder));
  auto value = hn::Set(tag, kPowerSeries<T>.back());
#pragma GCC unroll 16
  for (std::size_t term = kPowerSeries<T>.size() - 1; term > 0; --term) {
    value = hn::MulAdd(value, fraction, hn::Set(tag, kPowerSeries<T>[term - 1]));
  }
  const auto exponent = hn::ShiftLeft<kMantissaBits>(hn::BitCast(integers, rounded));
  return hn::BitCast(tag, hn::Add(hn::BitCast(integers, value), exponent));
}

template <class T>
HWY_INLINE Vec<T> shifted_exp2(Vec<T> logit, Vec<T> shift) {
  const Tag<T> tag;
  // A logit exceeds its shift only by rounding, or in the padding.
  const auto exponent = hn::Min(hn::Sub(logit, shift), hn::Set(tag, 1));
  return exp2<T>(hn::Max(exponent, hn::Set(tag, kLeastExponent<T>)));
}

/// out (+)= left right. The rows of `out` are as far apart as those of `right`.
template <class T>
struct Product {
  block::Operands<T> in;
  T* out;
  bool accumulate;
};

template <Size kRows, Size kVectors, class T>
HWY_NOINLINE void multiply_rows(const Product<T>& p, Size first, Size end, Size col) {
  const Tag<T> tag;
  block::Operands<T> in = p.in;
  in.left += first * in.row_step;
  in.right += col;
  for (Size row = first; row < end; row += kRows, in.left += kRows * in.row_step) {
    T* out = p.out + (row * in.stride) + col;
    block::Vectors<Tag<T>, kRows * kVectors> sums;
#pragma GCC unroll 32
    for (Size at = 0; at < kRows * kVectors; ++at) {
      sums[at] =
          p.accumulate
              ? hn::Load(tag, out + (at / kVectors * in.stride) + (at % kVectors * kLanes<T>))
              : hn::Zero(tag);
    }
    block::add_products<kRows, kVectors>(in, sums);
#pragma GCC unroll 32
    for (Size at = 0; at < kRows * kVectors; ++at) {
      hn::Store(sums[at], tag, out + (at / kVectors * in.stride) + (at % kVectors * kLanes<T>));
    }
  }
}

/// A narrow strip needs taller blocks to keep enough sums in flight.
template <Size kVectors, class T>
void multiply_strip(const Product<T>& p, Size rows, Size col) {
  constexpr Size kTall = kVectors == block::kWidest ? 4 : (block::kManyRegisters ? 8 : 6);
  const Size tall_rows = rows - (rows % std::lcm(kTall, 4));
  multiply_rows<kTall, kVectors>(p, 0, tall_rows, col);
  multiply_rows<4, kVectors>(p, tall_rows, rows, col);
}

/// The first `rows` rows, rounded up to a register block, and `cols` columns, rounded up to a
/// vector.
template <class T>
void multiply(const Product<T>& p, Size rows, Size cols) {
  for (Size done = 0, vectors = (cols + kLanes<T> - 1) / kLanes<T>; done < vectors;) {
    const Size width = block::strip_vectors(vectors - done);
    const auto strip = std::array{multiply_strip<1, T>, multiply_strip<2, T>, multiply_strip<3, T>,
                                  multiply_strip<block::kWidest, T>}[width - 1];
    strip(p, rows, done * kLanes<T>);
    done += width;
  }
}

template <class T>
class Tile {
 public:
  explicit Tile(const Job<T>& job) : job_(&job), shared_shift_(job.rows.shifts == nullptr) {}

  void run_row(Size tile_row, Size first_col, Size end_col) {
    const Job<T>& job = *job_;
    row_ = tile_row * kSide;
    rows_ = std::min(kSide, job.rows.count - row_);
    row_totals_.fill(job.pass == Pass::maxima ? kMaskedLogit : 0);
    for (col_ = first_col * kSide; col_ < end_col * kSide; col_ += kSide) {
      cols_ = std::min(kSide, job.cols.count - col_);
      multiply<T>({{job.rows.vectors + (row_ * job.stride), job.stride, 1,
                    job.panels + (col_ * job.depth), kSide, job.depth},
                   logits_.data(),
                   false},
                  rows_, kSide);
      mask();
      if (job.pass == Pass::maxima) {
        take_maxima();
      } else if (job.pass == Pass::sums) {
        shared_shift_ ? take_sums<true>() : take_sums<false>();
      } else {
        shared_shift_ ? to_probabilities<true>() : to_probabilities<false>();
        add_gradients();
      }
    }
    const Tag<T> tag;
    for (Size row = 0; row < rows_ && job.pass != Pass::gradients; ++row) {
      const auto lanes = hn::Load(tag, row_total(row));
      T& total = job.rows.totals[row_ + row];
      total = job.pass == Pass::maxima ? std::max(total, hn::GetLane(hn::MaxOfLanes(tag, lanes)))
                                       : total + hn::GetLane(hn::SumOfLanes(tag, lanes));
    }
  }

 private:
  T* logit(Size row, Size col) { return logits_.data() + (row * kSide) + col; }
  T* row_total(Size row) { return row_totals_.data() + (row * kLanes<T>); }

  void mask() {
    const Tag<T> tag;
    const T masked = shared_shift_ ? kLeastExponent<T> : kMaskedLogit;
    for (Size row = 0; row < rows_ && cols_ < kSide; ++row) {
      std::fill(logit(row, cols_), logit(row, kSide), masked);
    }
    for (Size row = 0; row < rows_ && job_->rows.groups != nullptr; ++row) {
      const auto group = hn::Set(tag, job_->rows.groups[row_ + row]);
      for (Size col = 0; col < kSide; col += kLanes<T>) {
        const auto same = hn::Eq(group, hn::Load(tag, job_->cols.groups + col_ + col));
        hn::Store(hn::IfThenElse(same, hn::Set(tag, masked), hn::Load(tag, logit(row, col))), tag,
                  logit(row, col));
      }
    }
  }

  void take_maxima() {
    const Tag<T> tag;
    for (Size col = 0; col < kSide; col += kLanes<T>) {
      auto largest = hn::Load(tag, job_->cols.totals + col_ + col);
      for (Size row = 0; row < rows_; ++row) {
        const auto value = hn::Load(tag, logit(row, col));
        largest = hn::Max(largest, value);
        hn::Store(hn::Max(hn::Load(tag, row_total(row)), value), tag, row_total(row));
      }
      hn::Store(largest, tag, job_->cols.totals + col_ + col);
    }
  }

  /// Calls `use(row, the power for the row, the power for the column)` down one vector of columns.
  template <bool kShared, class Use>
  HWY_INLINE void for_each_exp2(Size col, Use use) {
    const Tag<T> tag;
    const T* row_shifts = job_->rows.shifts;
    const auto col_shift = kShared ? hn::Zero(tag) : hn::Load(tag, job_->cols.shifts + col_ + col);
    const Size rows = rows_;
#pragma GCC unroll 4
    for (Size row = 0; row < rows; ++row) {
      const auto value = hn::Load(tag, logit(row, col));
      if constexpr (kShared) {
        const auto power = exp2<T>(value);
        use(row, power, power);
      } else {
        use(row, shifted_exp2<T>(value, hn::Set(tag, row_shifts[row_ + row])),
            shifted_exp2<T>(value, col_shift));
      }
    }
  }

  template <bool kShared>
  void take_sums() {
    const Tag<T> tag;
    for (Size col = 0; col < kSide; col += kLanes<T>) {
      auto sum = hn::Zero(tag);
      for_each_exp2<kShared>(col, [&](Size row, Vec<T> for_row, Vec<T> for_col) HWY_ATTR {
        hn::Store(hn::Add(hn::Load(tag, row_total(row)), for_row), tag, row_total(row));
        sum = hn::Add(sum, for_col);
      });
      T* total = job_->cols.totals + col_ + col;
      hn::Store(hn::Add(hn::Load(tag, total), sum), tag, total);
    }
  }

  /// Turns the logits into G, the sum of the row and the column softmax, in place.
  template <bool kShared>
  void to_probabilities() {
    const Tag<T> tag;
    const T* row_weights = job_->rows.weights + row_;
    for (Size col = 0; col < kSide; col += kLanes<T>) {
      const auto col_weight = hn::Load(tag, job_->cols.weights + col_ + col);
      for_each_exp2<kShared>(col, [&](Size row, Vec<T> for_row, Vec<T> for_col) HWY_ATTR {
        const auto row_weight = hn::Set(tag, row_weights[row]);
        hn::Store(hn::MulAdd(for_row, row_weight, hn::Mul(for_col, col_weight)), tag,
                  logit(row, col));
      });
    }
  }

  void add_gradients() {
    const Job<T>& job = *job_;
    multiply<T>(
        {{logits_.data(), kSide, 1, job.cols.vectors + (col_ * job.stride), job.stride, cols_},
         job.rows.gradient + (row_ * job.stride),
         true},
        rows_, job.depth);
    if (job.cols.gradient != nullptr) {
      multiply<T>(
          {{logits_.data(), 1, kSide, job.rows.vectors + (row_ * job.stride), job.stride, rows_},
           job.cols.gradient + (col_ * job.stride),
           true},
          cols_, job.depth);
    }
  }

  alignas(kVectorBytes) std::array<T, kSide * kSide> logits_{};
  alignas(kVectorBytes) std::array<T, kSide * kLanes<T>> row_totals_;  // still lane by lane
  const Job<T>* job_;
  bool shared_shift_;
  Size row_ = 0;
  Size col_ = 0;
  Size rows_ = 0;
  Size cols_ = 0;
};

template <class T>
void run_area(const Job<T>& job, const Area& area) {
  Tile<T> tile(job);
  for (Size row = area.first_row; row < area.end_row; ++row) {
    tile.run_row(row, area.first_col, area.end_col);
  }
}

void run_float(const Job<float>& job, const Area& area) { run_area(job, area); }
void run_double(const Job<double>& job, const Area& area) { run_area(job, area); }

}  // namespace viewfold::tiles::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace viewfold::tiles {

HWY_EXPORT(run_float);
HWY_EXPORT(run_double);

void run(const Job<float>& job, const Area& area) { HWY_DYNAMIC_DISPATCH(run_float)(job, area); }
void run(const Job<double>& job, const Area& area) { HWY_DYNAMIC_DISPATCH(run_double)(job, area); }

}  // namespace viewfold::tiles
#endif
