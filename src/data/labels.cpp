#include "viewfold/labels.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/fail.hpp"
#include "data/dense.hpp"

namespace viewfold {
namespace {

/// Fills `codes` and returns the distinct items that are labels, sorted.
template <class T, class IsNone>
std::vector<T> encode(std::span<const T> items, IsNone is_none, std::vector<std::int32_t>& codes) {
  std::vector<T> distinct(items.begin(), items.end());
  std::erase_if(distinct, is_none);
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  codes.reserve(items.size());
  for (const T& item : items) {
    const auto found = std::lower_bound(distinct.begin(), distinct.end(), item);
    codes.push_back(is_none(item) ? Labels::kUnlabelled
                                  : static_cast<std::int32_t>(found - distinct.begin()));
  }
  return distinct;
}

}  // namespace

Labels Labels::from_numbers(std::span<const double> numbers) {
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (std::isinf(numbers[row])) {
      fail("the label of row {} is infinite; give it a label, or NaN for none", row + 1);
    }
  }
  Labels labels;
  labels.values = encode(numbers, [](double number) { return std::isnan(number); }, labels.codes);
  for (const double value : labels.values) {
    labels.classes.push_back(fmt::format("{}", value + 0.0));  // -0 + 0 prints as 0
  }
  return labels;
}

Labels Labels::from_text(std::span<const std::string> text) {
  Labels labels;
  labels.classes = encode(text, [](const std::string& item) { return item.empty(); }, labels.codes);
  return labels;
}

Index Labels::unlabelled_count() const { return std::ranges::count(codes, kUnlabelled); }

std::vector<Index> Labels::labelled_rows() const {
  std::vector<Index> rows = index_run(0, size());
  std::erase_if(rows, [&](Index row) { return codes[row] == kUnlabelled; });
  return rows;
}

std::vector<std::vector<Index>> Labels::members() const {
  std::vector<std::vector<Index>> rows(classes.size());
  for (const Index row : labelled_rows()) {
    rows[codes[row]].push_back(row);
  }
  return rows;
}

std::vector<std::int32_t> Labels::places_among(const Labels& other) const {
  std::unordered_map<std::string_view, std::int32_t> known;
  for (const std::string& name : other.classes) {
    known.emplace(name, known.size());
  }
  std::vector<std::int32_t> places;
  for (const std::string& name : classes) {
    const auto found = known.find(name);
    places.push_back(found == known.end() ? -1 : found->second);
  }
  return places;
}

Labels Labels::take_rows(std::span<const Index> chosen) const {
  if (empty()) {
    return {};
  }
  std::vector<std::int32_t> old_codes;
  old_codes.reserve(chosen.size());
  for (const Index row : chosen) {
    old_codes.push_back(codes.at(row));
  }
  Labels result;
  const auto is_none = [](std::int32_t code) { return code == kUnlabelled; };
  for (const std::int32_t code : encode<std::int32_t>(old_codes, is_none, result.codes)) {
    result.classes.push_back(classes[code]);
    if (numeric()) {
      result.values.push_back(values[code]);
    }
  }
  return result;
}

}  // namespace viewfold
