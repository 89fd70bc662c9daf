// Turns what was read into labels and splits, in the order of the samples.
#include <algorithm>
#include <cmath>
#include <map>

#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

std::string describe_sample(const Rows& rows, Index sample) {
  const Index row = rows.row_of(sample);
  return rows.names.empty() ? fmt::format("sample {}", row + 1)
                            : "sample " + shown(rows.names[row]);
}

/// 1.1 and 1.10 are one number but two codes, and nothing says which was meant.
void refuse_lookalikes(const std::vector<std::string>& texts, const std::vector<double>& numbers) {
  std::map<double, std::string_view> spellings;
  for (std::size_t at = 0; at < texts.size(); ++at) {
    if (std::isnan(numbers[at]) || numbers[at] == std::trunc(numbers[at])) {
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
    std::string plain = archive::folded(name);
    plain.resize(plain.size() - (plain.ends_with('.') ? 1 : 0));
    const std::string_view first = spellings.try_emplace(plain, name).first->second;
    if (const std::u32string letters = archive::to_code_points(plain);
        first != name && letters.size() > 2 && letters[0] != letters[1]) {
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
    if (const auto number = parse_number(text, values.style); number || text.empty()) {
      numbers.push_back(number.value_or(NAN));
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
  const auto given = std::ssize(numbers) - std::count(texts.begin(), texts.end(), "");
  if (parse_number(odd, kDecimalPoint) || parse_number(odd, kDecimalComma) || is_infinite(odd) ||
      (given >= 3 && numbers.size() + others.size() == texts.size())) {
    fail("the value for {}, {}, is not a plain number like the others; correct it",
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

Labels column_as_labels(const Values& values, Index col) {
  const Index samples = values.rows.samples();
  if (values.texts.empty()) {
    std::vector<double> numbers(samples);
    for (Index sample = 0; sample < samples; ++sample) {
      const Index row = values.rows.row_of(sample);
      numbers[sample] = row == kNoRow ? NAN : values.numbers(row, col);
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
    const Index row = values.rows.row_of(sample);
    if (row != kNoRow && !(values.parse_texts && is_missing(values.texts[col][row]))) {
      texts[sample] = values.texts[col][row];
    }
  }
  const std::vector<double> numbers = values.parse_texts && !values.categories.contains(col)
                                          ? as_numbers(values, texts)
                                          : std::vector<double>();
  Labels labels = numbers.empty() ? Labels::from_text(texts) : Labels::from_numbers(numbers);
  if (values.parse_texts && !labels.numeric() && 2 * labels.class_count() <= samples) {
    refuse_respellings(labels.classes);
  }
  return labels;
}

/// A covariate that several tables hold counts once.
void add_covariate(std::vector<std::pair<std::string, Labels>>& columns, const std::string& name,
                   Labels column) {
  const auto earlier = std::find_if(columns.begin(), columns.end(),
                                    [&](const auto& other) { return other.first == name; });
  if (earlier == columns.end()) {
    columns.emplace_back(name, std::move(column));
  } else if (std::optional<Labels> both = merged(earlier->second, column)) {
    earlier->second = std::move(*both);
  } else {
    fail("the covariate {} differs from that in another file; choose one, as FILE:COLUMN",
         shown(name));
  }
}

}  // namespace

Labels to_labels(const Values& values) { return column_as_labels(values, 0); }

std::optional<Labels> merged(const Labels& first, const Labels& second) {
  // Classes that are only called differently group the samples alike.
  if (first.codes == second.codes) {
    return first;
  }
  const bool numeric = first.numeric() && second.numeric();
  std::vector<std::string> texts(first.size());
  std::vector<double> numbers(first.size(), NAN);
  for (Index row = 0; row < first.size(); ++row) {
    for (const Labels* labels : {&first, &second}) {
      if (labels->codes[row] == Labels::kUnlabelled) {
        continue;
      }
      if (!texts[row].empty() && texts[row] != labels->name_of(row)) {
        return std::nullopt;
      }
      texts[row] = labels->name_of(row);
      numbers[row] = numeric ? labels->value_of(row) : NAN;
    }
  }
  return numeric ? Labels::from_numbers(numbers) : Labels::from_text(texts);
}

SplitRoles to_splits(const Values& values) {
  SplitRoles splits =
      SplitRoles::Zero(values.rows.samples(), std::ssize(values.texts) + values.numbers.cols());
  for (Index split = 0; split < splits.cols(); ++split) {
    for (Index sample = 0; sample < splits.rows(); ++sample) {
      const Index row = values.rows.row_of(sample);
      if (row == kNoRow) {
        continue;
      }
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

std::optional<SplitRoles> merged(const SplitRoles& first, const SplitRoles& second) {
  return first.cols() == second.cols() && first == second ? std::optional(first) : std::nullopt;
}

Covariates to_covariates(Loading& loading, const std::vector<Values>& places,
                         const std::vector<Values>& labels) {
  std::vector<std::pair<std::string, Labels>> columns;
  for (const Values& values : places) {
    const Index width = std::ssize(values.texts) + values.numbers.cols();
    for (Index col = 0; col < width; ++col) {
      const bool named = std::ssize(values.headings) == width && !values.headings[col].empty();
      const std::string name =
          named ? values.headings[col] : fmt::format("covariate{}", columns.size() + 1);
      if (std::none_of(labels.begin(), labels.end(), [&](const Values& copy) {
            return copy.rows.file == values.rows.file && copy.headings == std::vector{name};
          })) {
        archive::within(values.rows.origin,
                        [&] { add_covariate(columns, name, column_as_labels(values, col)); });
      }
    }
  }
  Covariates covariates;
  std::vector<std::string> items;
  for (const auto& [name, column] : columns) {
    covariates.push_back(Covariate::of(name, column));
    const Index unknown = column.unlabelled_count();
    items.push_back(fmt::format(
        "{} ({}{})", name,
        column.numeric() ? "numbers" : fmt::format("{} categories", column.class_count()),
        unknown > 0 ? fmt::format(", {} missing", unknown) : ""));
  }
  if (!places.empty()) {
    loading.notes.push_back("covariates: " +
                            (items.empty() ? "none beside the labels" : listed(items)));
  }
  return covariates;
}

}  // namespace viewfold::io
