#include "evaluate/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

namespace viewfold {
namespace {

constexpr double kLevel = 0.05;
constexpr double kRounding = 1e-12;

double critical_t(Index freedom) {
  double low = 0;
  double high = 13;  // one degree of freedom needs 12.7
  while (high - low > kRounding) {
    const double middle = (low + high) / 2;
    (two_sided_p(middle, freedom) > kLevel ? low : high) = middle;
  }
  return high;
}

}  // namespace

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) {
    sum += (value - mean) * (value - mean);
  }
  return sum / static_cast<double>(values.size() - 1);
}

// For whole degrees of freedom the distribution is a finite series in the cosine of an angle.
double two_sided_p(double t, Index freedom) {
  const double angle = std::atan(std::abs(t) / std::sqrt(freedom));
  const double cosine = std::cos(angle);
  const bool odd = freedom % 2 == 1;
  double term = odd ? cosine : 1;
  double series = 0;
  for (Index power = freedom % 2; power <= freedom - 2; power += 2) {
    series += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  series *= std::sin(angle);
  return std::clamp(1 - (odd ? (angle + series) * 2 / std::numbers::pi : series), 0.0, 1.0);
}

RowDifferences::RowDifferences(Index n_samples, const Labels& groups)
    : groups_(groups),
      sums_(Vector::Zero(groups.empty() ? n_samples : groups.class_count())),
      counts_(sums_) {}

void RowDifferences::add(std::span<const Index> rows, const Vector& a, const Vector& b) {
  for (Index at = 0; at < std::ssize(rows); ++at) {
    const Index unit = groups_.empty() ? rows[at] : groups_.codes[rows[at]];
    sums_[unit] += a[at] - b[at];
    ++counts_[unit];
  }
}

double RowDifferences::mean() const { return sums_.sum() / counts_.sum(); }

double RowDifferences::variance_of_mean() const {
  const auto units = static_cast<double>((counts_.array() > 0).count());
  if (units < 2) {
    return std::numeric_limits<double>::infinity();
  }
  return ((sums_ - mean() * counts_) / counts_.sum()).squaredNorm() * units / (units - 1);
}

Difference paired_test(std::span<const double> differences, double test_to_train,
                       std::optional<double> row_variance) {
  Difference result{.mean = mean_of(differences)};
  const Index count = std::ssize(differences);
  if (count < 2) {
    return result;
  }
  const double spread = variance_of(differences);
  double shared = spread * test_to_train;  // Nadeau and Bengio
  if (row_variance && test_to_train > 1) {
    // They put all of the spread down to the test rows. With few training rows it comes from those,
    // and their factor would hide any difference, so the two sources are counted apart.
    shared = (spread / test_to_train) + *row_variance;
  }
  double variance = (spread / static_cast<double>(count)) + shared;
  // A few splits can agree by luck, but the rows' own scatter remains.
  variance = std::max(variance, row_variance.value_or(0));
  if (!std::isfinite(variance)) {
    return result;
  }
  const double error = std::max(std::sqrt(variance), kRounding * std::abs(result.mean));
  result.noise = critical_t(count - 1) * error;
  result.p_value = error > 0 ? two_sided_p(result.mean / error, count - 1) : 1;
  result.exceeds_noise = std::abs(result.mean) > *result.noise;
  return result;
}

}  // namespace viewfold
