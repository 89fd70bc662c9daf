#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "viewfold/matrix.hpp"

namespace viewfold {

/// A class per sample. Every class has at least one sample. Empty labels mean "none".
struct Labels {
  static constexpr std::int32_t kUnlabelled = -1;

  std::vector<std::int32_t> codes;   ///< per sample, an index into `classes`, or kUnlabelled
  std::vector<std::string> classes;  ///< sorted: by value when numeric, else by bytes
  std::vector<double> values;        ///< per class, when the labels are numbers; else empty

  /// NaN is no label. Throws InputError for infinity.
  static Labels from_numbers(std::span<const double> numbers);
  /// Text stays text: "01" and "1" are different classes. The empty text is no label.
  static Labels from_text(std::span<const std::string> text);

  [[nodiscard]] bool empty() const { return codes.empty(); }
  [[nodiscard]] bool numeric() const { return !values.empty(); }
  [[nodiscard]] Index size() const { return static_cast<Index>(codes.size()); }
  [[nodiscard]] Index class_count() const { return static_cast<Index>(classes.size()); }
  [[nodiscard]] const std::string& name_of(Index row) const { return classes[codes[row]]; }
  [[nodiscard]] double value_of(Index row) const { return values[codes[row]]; }

  [[nodiscard]] Index unlabelled_count() const;
  /// The rows that have a label, rising.
  [[nodiscard]] std::vector<Index> labelled_rows() const;

  /// The rows of each class, rising.
  [[nodiscard]] std::vector<std::vector<Index>> members() const;

  /// For each class, its code in `other`, or -1 if that lacks it.
  [[nodiscard]] std::vector<std::int32_t> places_among(const Labels& other) const;

  /// The labels of the given rows. Classes that no longer occur are dropped, so codes may change.
  [[nodiscard]] Labels take_rows(std::span<const Index> chosen) const;
};

}  // namespace viewfold
