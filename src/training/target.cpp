#include "training/target.hpp"

#include <algorithm>
#include <cmath>

namespace viewfold {
namespace {

bool has_many_values(const Labels& labels) {
  constexpr Index kFewValues = 10;
  return labels.numeric() && labels.class_count() > kFewValues;
}

}  // namespace

bool are_measurements(const Labels& labels, Index rows) {
  return labels.numeric() && (labels.class_count() > (rows + 1) / 2 ||
                              std::any_of(labels.values.begin(), labels.values.end(),
                                          [](double value) { return value != std::floor(value); }));
}

bool look_like_codes(const TrainingSet& data) {
  constexpr double kUsedShare = 0.9;
  const Labels& labels = data.labels();
  if (!has_many_values(labels)) {
    return true;
  }
  const Vector counts = data.class_counts();
  return counts.minCoeff() == counts.maxCoeff() ||
         (std::abs(labels.values.front()) <= 1 &&
          static_cast<double>(labels.class_count()) >= kUsedShare * labels.values.back());
}

// A straight line in the label is one of the c - 1 directions in which class means differ. For
// arbitrary codes it takes about its share of the between-class scatter.
bool has_trend(TrainingSet& data) {
  constexpr double kTimesItsShare = 6;
  if (!has_many_values(data.labels())) {
    return false;
  }
  const Vector counts = data.class_counts();
  Vector values = Eigen::Map<const Vector>(data.labels().values.data(), counts.size());
  values.array() -= values.dot(counts) / counts.sum();
  double along = 0;
  double between = 0;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    const Matrix sums = data.class_sums(m, data.view(m));
    along += (values.transpose() * sums).squaredNorm() / values.cwiseAbs2().dot(counts);
    between += sums.rowwise().squaredNorm().dot(counts.cwiseInverse());
  }
  return along * static_cast<double>(counts.size() - 1) > kTimesItsShare * between;
}

}  // namespace viewfold
