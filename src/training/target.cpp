#include "training/target.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "base/fail.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

bool has_many_values(const Labels& labels) {
  constexpr Index kFewValues = 10;
  return labels.numeric() && labels.class_count() > kFewValues;
}

/// Empty unless `text` is a list of CLASS=WEIGHT. A class's name may hold commas and equals signs.
std::map<std::string, double> listed_weights(std::string_view text) {
  std::map<std::string, double> weights;
  std::size_t first = 0;
  for (std::size_t at = text.find('='); at != std::string_view::npos; at = text.find('=', at + 1)) {
    double weight = 0;
    const auto [stop, error] =
        std::from_chars(text.data() + at + 1, text.data() + text.size(), weight);
    const auto end = static_cast<std::size_t>(stop - text.data());
    if (error == std::errc() && weight >= 0 && std::isfinite(weight) &&
        (end == text.size() || *stop == ',')) {
      weights.emplace(text.substr(first, at - first), weight);
      first = end + 1;
    }
  }
  return first > text.size() ? weights : std::map<std::string, double>();
}

/// A label for each row is still a code if the codes are 0, 1, 2, ... or start at 1.
bool reads_as_numbers(TrainingSet& data) {
  const Labels& labels = data.labels();
  if (!are_measurements(labels, data.rows())) {
    return has_trend(data);
  }
  for (Index code = 0; code < labels.class_count(); ++code) {
    if (labels.values[code] != static_cast<double>(code) + (labels.values.front() == 0 ? 0 : 1)) {
      return true;
    }
  }
  return has_trend(data);
}

Vector weights_by_class(const TrainingSet& data, std::string_view text, const Vector& weights) {
  const Labels& labels = data.labels();
  if (text == "balanced") {
    Vector totals = weights.size() > 0 ? Vector::Zero(labels.class_count()) : data.class_counts();
    for (const Index row : weights.size() > 0 ? labels.labelled_rows() : std::vector<Index>()) {
      totals(labels.codes[row]) += weights(row);
    }
    return totals.mean() / totals.array();
  }
  // A weight of 0 leaves a class all but impossible, and the logarithms finite.
  constexpr double kLeast = 1e-12;
  const std::map<std::string, double> listed = listed_weights(text);
  return Vector::NullaryExpr(labels.class_count(), [&](Index code) {
    const auto found = listed.find(labels.classes[code]);
    return found == listed.end() ? 1 : std::max(found->second, kLeast);
  });
}

}  // namespace

bool are_measurements(const Labels& labels, Index rows) {
  return labels.numeric() && (labels.class_count() > (rows - labels.unlabelled_count() + 1) / 2 ||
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
  // Without rows, each class is its mean.
  SparseMatrix mix = class_membership(data.labels());
  if (!data.has_rows()) {
    mix.values.assign(counts.begin(), counts.end());
  }
  double along = 0;
  double between = 0;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    const ScaledView rows = data.rows_or_means(m);
    Eigen::RowVectorXd line = Eigen::RowVectorXd::Zero(rows.cols());
    for (Index first = 0; first < counts.size(); first += rows.block_rows()) {
      checkpoint();
      const Range own{first, std::min(rows.block_rows(), counts.size() - first)};
      const Matrix sums = rows.combine(mix, own);
      line += column_sums<double>(values.segment(first, own.count).asDiagonal() * sums);
      between += sums.rowwise().squaredNorm().dot(counts.segment(first, own.count).cwiseInverse());
    }
    along += line.squaredNorm() / values.cwiseAbs2().dot(counts);
  }
  return along * static_cast<double>(counts.size() - 1) > kTimesItsShare * between;
}

bool is_class_weight(std::string_view text) {
  return text == "none" || text == "balanced" || !listed_weights(text).empty();
}

void check_class_weight(std::string_view text, const Labels& labels) {
  for (const auto& [name, weight] : listed_weights(text)) {
    if (std::ranges::count(labels.classes, name) == 0) {
      fail("class_weight names the class '{}', but no row has that label", name);
    }
  }
}

void supervise(TrainingSet& data, const CommonOptions& common, const Labels& groups,
               const Vector& weights) {
  const Labels& labels = data.labels();
  const bool by_class = common.class_weight != "none";
  const bool uneven = weights.size() > 0 && weights.minCoeff() < weights.maxCoeff();
  if ((by_class || uneven) && (labels.empty() || common.head == HeadKind::knn)) {
    fail("weights train the linear head, so they need labels and cannot go with head=knn");
  }
  if (common.target == Target::numbers && (by_class || (!labels.empty() && !labels.numeric()))) {
    fail("target=numbers needs labels that are numbers, and no class_weight");
  }
  Supervision& own = data.supervision;
  own = {.groups = groups.class_count() > 1 ? groups : Labels(),
         .weights = uneven ? Vector(weights / weights.mean()) : Vector()};
  own.numbers = common.target == Target::automatic ? !by_class && reads_as_numbers(data)
                                                   : common.target == Target::numbers;
  if (by_class) {
    own.class_weights = weights_by_class(data, common.class_weight, own.weights);
  }
}

}  // namespace viewfold
