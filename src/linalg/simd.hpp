#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// Loops over plain arrays, compiled for each instruction set and chosen at run time.
namespace viewfold::simd {

using Size = std::ptrdiff_t;

/// out = (x - mean) * scale
void standardise(const float* x, const double* mean, const double* scale, Size size, float* out);
void standardise(const float* x, const double* mean, const double* scale, Size size, double* out);
void standardise(const double* x, const double* mean, const double* scale, Size size, float* out);
void standardise(const double* x, const double* mean, const double* scale, Size size, double* out);

struct SparseRow {
  const std::int32_t* columns;
  const double* values;
  Size count;
};

/// out += row * matrix, whose rows of `size` numbers lie `stride` apart.
void gather_rows(const SparseRow& row, const float* matrix, Size stride, Size size, float* out);
void gather_rows(const SparseRow& row, const double* matrix, Size stride, Size size, double* out);

/// matrix += row^T x
void scatter_rows(const SparseRow& row, const float* x, Size stride, Size size, float* matrix);
void scatter_rows(const SparseRow& row, const double* x, Size stride, Size size, double* matrix);

/// A few rows, each with a weight.
template <class T>
struct WeightedRows {
  static constexpr Size kMost = 8;
  std::array<const T*, kMost> rows;
  const double* weights;
  Size count;
};

/// out += the sum over the rows of weight * (row - mean) * scale
void add_rows(const WeightedRows<float>& mix, const double* mean, const double* scale, Size size,
              double* out);
void add_rows(const WeightedRows<double>& mix, const double* mean, const double* scale, Size size,
              double* out);

/// One running value per column. Sums are of x - shift.
struct ColumnTotals {
  const double* shift;
  double* sum;
  double* sum_of_squares;
  double* least;
  double* greatest;
};

void add_to_totals(const float* x, Size rows, Size cols, Size stride, const ColumnTotals& totals);
void add_to_totals(const double* x, Size rows, Size cols, Size stride, const ColumnTotals& totals);

/// y += what rows [first, end) of a lower triangle, and their mirror image, give when they multiply
/// x.
void add_symmetric_rows(const double* lower, Size stride, Size first, Size end, const double* x,
                        double* y);

/// The sum of |a - b|.
double city_block(const double* a, const double* b, Size size);

/// x = exp(min(x, 0))
void exp_of_negative(double* x, Size size);

/// sines = sin(x), and then x = cos(x)
void cos_and_sin(double* x, double* sines, Size size);

}  // namespace viewfold::simd
