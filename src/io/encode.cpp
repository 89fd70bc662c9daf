// Turns what was read into labels and splits, in the order of the samples.
#include <algorithm>
#include <cmath>
#include <map>

#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

Index sample_count(const Rows& rows) {
  return rows.order.empty() ? rows.count : std::ssize(rows.order);
}

Index row_of(const Rows& rows, Index sample) {
  return rows.order.empty() ? sample : rows.order[sample];
}

std::string describe_sample(const Rows& rows, Index sample) {
  const Index row = row_of(rows, sample);
  return rows.names.empty() ? fmt::format("sample {}", row + 1)
                            : "sample " + shown(rows.names[row]);
}

/// 1.1 and 1.10 are one number but two codes, and nothing says which was meant.
void refuse_lookalikes(const std::vector<std::string>& texts, const std::vector<double>& numbers) {
  std::map<double, std::string_view> spellings;
  for (std::size_t at = 0; at < texts.size(); ++at) {
    if (numbers[at] == std::trunc(numbers[at])) {
      continue;
    }
    const std::string_view text = texts[at];
    const std::string_view first = spellings.try_emplace(numbers[at], text).first->second;
    if (text != first && (text.starts_with(first) || first.starts_with(text))) {
      fail(
          "the labels {} and {} are the same number; spell them alike, or if they are different "
          "classes put a letter before every label",
          shown(first), shown(text));
    }
  }
}

/// "Male" beside "male" is a slip or another class. Genotypes such as AaBb do differ so.
void refuse_respellings(const std::vector<std::string>& classes) {
  std::map<std::string, std::string_view> spellings;
  for (const std::string& name : classes) {
    std::string plain = lower_case(name);
    plain.resize(plain.size() - (plain.ends_with('.') ? 1 : 0));
    const std::string_view first = spellings.try_emplace(plain, name).first->second;
    if (first != name && plain.size() > 2 && plain[0] != plain[1]) {
      fail(
          "the labels {} and {} differ only in their spelling; spell them alike, or if they are "
          "different classes rename one",
          shown(first), shown(name));
    }
  }
}

/// Empty if they are classes with names.
std::vector<double> as_numbers(const Values& values, const std::vector<std::string>& texts) {
  std::vector<double> numbers;
  std::set<std::string_view> others;
  std::optional<Index> odd_one;
  for (Index sample = 0; sample < std::ssize(texts); ++sample) {
    const std::string& text = texts[sample];
    if (is_code(text)) {
      return {};
    }
    if (const auto number = parse_number(text, values.style)) {
      numbers.push_back(*number);
    } else {
      others.insert(text);
      odd_one = odd_one.value_or(sample);
    }
  }
  if (!odd_one) {
    refuse_lookalikes(texts, numbers);
    return numbers;
  }
  // Classes 1, 2 and 3a are names, since 3a recurs. Stray cells among numbers are slips.
  const std::string& odd = texts[*odd_one];
  if (parse_number(odd, kDecimalPoint) || parse_number(odd, kDecimalComma) ||
      (numbers.size() >= 3 && numbers.size() + others.size() == texts.size())) {
    fail("the label of {}, {}, is not a plain number like the others; correct it",
         describe_sample(values.rows, *odd_one), shown(odd));
  }
  return {};
}

std::int8_t split_code(std::optional<double> number) {
  return number == 0.0 || number == 1.0 || number == 2.0 ? static_cast<std::int8_t>(*number) : -1;
}

std::int8_t split_code(std::string_view text, NumberStyle style) {
  const std::string word = lower_case(text);
  if (word == "train" || word == "test" || word == "unused") {
    return split_code(word == "unused" ? 0 : (word == "train" ? 1 : 2));
  }
  return split_code(parse_number(text, style));
}

}  // namespace

Labels to_labels(const Values& values) {
  const Index samples = sample_count(values.rows);
  if (values.texts.empty()) {
    std::vector<double> numbers(samples);
    for (Index sample = 0; sample < samples; ++sample) {
      numbers[sample] = values.numbers(row_of(values.rows, sample), 0);
      if (std::isfinite(numbers[sample]) && std::abs(numbers[sample]) >= 0x1p53) {
        fail(
            "the label of {} is too large to tell from the numbers next to it; renumber the "
            "labels, or save them as text",
            describe_sample(values.rows, sample));
      }
    }
    return Labels::from_numbers(numbers);
  }
  std::vector<std::string> texts(samples);
  for (Index sample = 0; sample < samples; ++sample) {
    texts[sample] = values.texts.front()[row_of(values.rows, sample)];
    if (texts[sample].empty() || (values.parse_texts && is_missing(texts[sample]))) {
      fail("the label of {} is missing ({}); give it a label or remove the sample",
           describe_sample(values.rows, sample), shown(texts[sample]));
    }
  }
  const std::vector<double> numbers =
      values.parse_texts ? as_numbers(values, texts) : std::vector<double>();
  Labels labels = numbers.empty() ? Labels::from_text(texts) : Labels::from_numbers(numbers);
  if (values.parse_texts && !labels.numeric() && 2 * labels.class_count() <= samples) {
    refuse_respellings(labels.classes);
  }
  return labels;
}

SplitRoles to_splits(const Values& values) {
  SplitRoles splits(sample_count(values.rows), std::ssize(values.texts) + values.numbers.cols());
  for (Index split = 0; split < splits.cols(); ++split) {
    for (Index sample = 0; sample < splits.rows(); ++sample) {
      const Index row = row_of(values.rows, sample);
      const bool numeric = values.texts.empty();
      splits(sample, split) = numeric ? split_code(values.numbers(row, split))
                                      : split_code(values.texts[split][row], values.style);
      if (splits(sample, split) < 0) {
        fail("split {} has {} for {}; use 1 for train, 2 for test and 0 for unused", split + 1,
             numeric ? fmt::format("{}", values.numbers(row, split))
                     : shown(values.texts[split][row]),
             describe_sample(values.rows, sample));
      }
    }
    for (const int code : {1, 2}) {
      if (!(splits.col(split).array() == static_cast<std::int8_t>(code)).any()) {
        fail("split {} has no {} sample; use 1 for train, 2 for test and 0 for unused", split + 1,
             code == 1 ? "training" : "test");
      }
    }
  }
  return splits;
}

}  // namespace viewfold::io
