// Columns of numbers that measure nothing. Each rule asks for a pattern that chance does not give.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <set>

#include "data/dense.hpp"
#include "io/identifiers.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

double value_at(const View& view, Index row, Index col) {
  return with_dense(view, [&](const auto& data) -> double { return data(row, col); });
}

/// The values that a column has, if all of them pass; otherwise empty.
std::vector<double> column_if(const View& view, Index col, const auto& passes) {
  std::vector<double> values;
  for (Index row = 0; row < view.rows(); ++row) {
    const double value = value_at(view, row, col);
    if (!std::isnan(value) && !passes(values.emplace_back(value))) {
      return {};
    }
  }
  return values;
}

bool is_whole(double value) { return std::isfinite(value) && value == std::floor(value); }

bool is_strictly_monotonic(const std::vector<double>& values) {
  return std::adjacent_find(values.begin(), values.end(), std::greater_equal<>()) == values.end() ||
         std::adjacent_find(values.begin(), values.end(), std::less_equal<>()) == values.end();
}

/// Measurements that often lie one step apart would tie as well, about half as often.
bool is_serial_number(const View& view, Index col) {
  std::vector<double> values = distinct_whole_numbers(view, col);
  const Index gaps = std::ssize(values) - 1;
  if (gaps < 9) {
    return false;
  }
  const bool in_order = is_strictly_monotonic(values);
  std::sort(values.begin(), values.end());
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  const double step = *std::min_element(values.begin() + 1, values.end());
  const Index steps = std::count(values.begin() + 1, values.end(), step);
  return steps >= (in_order ? 9 : 24) || (steps == gaps && gaps >= 15) ||
         (in_order && may_name_subjects(view.feature_names[col]));
}

/// Such as 20240131.
bool is_date_number(double value) {
  const double month = std::fmod(std::floor(value / 100), 100);
  const double day = std::fmod(value, 100);
  return is_whole(value) && value > 19e6 && value < 21e6 && month >= 1 && month <= 12 && day >= 1 &&
         day <= 31;
}

std::string_view reason_by_itself(const View& view, Index col) {
  const std::string& heading = view.feature_names[col];
  if (means_date(heading) || column_if(view, col, is_date_number).size() >= 5) {
    return "dates";
  }
  const std::vector<double> codes =
      may_name_subjects(heading) ? column_if(view, col, is_whole) : std::vector<double>();
  return !codes.empty() &&
                 (means_identifier(heading) || names_subjects(heading, Labels::from_numbers(codes)))
             ? "identifiers"
             : "";
}

/// NaN if none of the rows has one.
double first_value(const View& view, const std::vector<Index>& rows, Index col) {
  const auto found = std::find_if(rows.begin(), rows.end(),
                                  [&](Index row) { return !std::isnan(value_at(view, row, col)); });
  return found == rows.end() ? NAN : value_at(view, *found, col);
}

/// Columns that are constant within each class, and that together tell all the classes apart: the
/// labels recoded, or one-hot. One that marks only some classes may well be a real feature.
std::vector<Index> label_copies(const View& view, const Labels& labels) {
  const std::vector<std::vector<Index>> members = labels.members();
  // The logarithm of the odds that shuffled rows would give some column one given value per class.
  double odds = std::log(view.cols());
  std::size_t labelled = 0;
  for (const std::vector<Index>& rows : members) {
    odds += std::lgamma(rows.size() + 1);
    labelled += rows.size();
  }
  odds -= std::lgamma(labelled + 1);
  const double negligible = std::log(1e-3);
  const bool any_order = odds + std::lgamma(members.size() + 1) < negligible;
  std::vector<Index> copies;
  std::vector<std::vector<double>> class_values(members.size());
  for (Index col = 0; col < view.cols() && odds + std::numbers::ln2 < negligible; ++col) {
    // With few rows a class, as for measured labels, only the labels' own order is beyond chance.
    std::vector<double> values;
    for (const std::vector<Index>& rows : members) {
      values.push_back(first_value(view, rows, col));
      if (values.size() == 8 && !any_order && !is_strictly_monotonic(values)) {
        break;
      }
    }
    if (std::none_of(values.begin(), values.end(), [](double x) { return std::isnan(x); }) &&
        (any_order || is_strictly_monotonic(values)) && follows_classes(view, col, labels)) {
      copies.push_back(col);
      for (std::size_t at = 0; at < values.size(); ++at) {
        class_values[at].push_back(values[at]);
      }
    }
  }
  // Many such columns are a view whose rows repeat with the class, not a recoding.
  const bool recoded = copies.size() <= members.size() + 2 &&
                       std::set(class_values.begin(), class_values.end()).size() == members.size();
  return recoded ? copies : std::vector<Index>();
}

}  // namespace

std::vector<double> distinct_whole_numbers(const View& view, Index col) {
  // Growing prefixes, since measurements tie early.
  for (Index rows = std::min<Index>(16, view.rows());; rows = std::min(8 * rows, view.rows())) {
    std::vector<double> values;
    while (std::ssize(values) < rows && is_whole(value_at(view, std::ssize(values), col))) {
      values.push_back(value_at(view, std::ssize(values), col));
    }
    std::vector<double> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    if (std::unique(sorted.begin(), sorted.end()) - sorted.begin() < rows) {
      return {};
    }
    if (rows == view.rows()) {
      return values;
    }
  }
}

bool follows_classes(const View& view, Index col, const Labels& labels) {
  std::map<std::int32_t, double> by_class;
  Index labelled = 0;
  Index compared = 0;
  for (Index row = 0; row < labels.size(); ++row) {
    const double value = value_at(view, row, col);
    labelled += labels.codes[row] == Labels::kUnlabelled ? 0 : 1;
    if (labels.codes[row] == Labels::kUnlabelled || std::isnan(value)) {
      continue;
    }
    if (by_class.try_emplace(labels.codes[row], value).first->second != value) {
      return false;
    }
    ++compared;
  }
  std::vector<double> values;
  for (const auto& [code, value] : by_class) {
    values.push_back(value);
  }
  // A column with few values follows the classes by chance.
  return 4 * compared >= 3 * labelled &&
         std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) != values.end() &&
         (std::ssize(values) < compared || is_strictly_monotonic(values));
}

bool names_subjects(std::string_view heading, const Labels& values) {
  const Index count = values.class_count();
  if (count == values.size() || count < 3 || means_category(heading)) {
    return false;
  }
  if (means_subject(heading)) {
    return true;
  }
  const bool small_groups = count >= 5 && count * count >= values.size();
  if (means_identifier(heading) || means_sample_names(heading)) {
    return small_groups || count >= 10;
  }
  // A heading that says little needs the pattern of a study: each subject's rows are adjacent, or
  // all subjects have as many.
  const std::vector<std::vector<Index>> members = values.members();
  const auto all = [&](auto holds) { return std::all_of(members.begin(), members.end(), holds); };
  const bool regular =
      all([](const auto& rows) { return rows.back() - rows.front() < std::ssize(rows); }) ||
      all([&](const auto& rows) { return rows.size() == members.front().size(); });
  const bool numbered = std::all_of(values.classes.begin(), values.classes.end(), has_digit);
  const bool hinted = may_name_subjects(heading);
  return small_groups && count >= 10 && numbered &&
         (values.numeric() ? hinted && regular : hinted || regular);
}

std::vector<NonFeature> find_non_features(const View& view, const Labels& labels) {
  if (view.is_sparse() || view.feature_names.empty() || view.rows() == 0) {
    return {};
  }
  std::map<Index, std::string_view> reasons;
  std::vector<Index> serial;
  for (Index col = 0; col < view.cols(); ++col) {
    if (const std::string_view reason = reason_by_itself(view, col); !reason.empty()) {
      reasons.emplace(col, reason);
    } else if (is_near_edge(col, view.cols()) && is_serial_number(view, col)) {
      serial.push_back(col);
    }
  }
  // Many such columns, or a view of nothing else, are ranks or a grid.
  if (serial.size() <= 3 && std::ssize(serial) < view.cols()) {
    for (const Index col : serial) {
      reasons.emplace(col, "serial numbers");
    }
  }
  if (labels.size() == view.rows() && labels.class_count() > 1) {
    for (const Index col : label_copies(view, labels)) {
      reasons.emplace(col, "a copy of the labels");
    }
  }
  std::vector<NonFeature> found;
  for (const auto& [col, reason] : reasons) {
    found.push_back({.column = col, .reason = std::string(reason)});
  }
  return found;
}

}  // namespace viewfold::io
