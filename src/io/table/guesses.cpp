// What the first rows say about the columns, the header and the decimal mark.
#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "io/table/head.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

bool is_whole(double number) { return number == std::floor(number); }

ColumnKind kind_of(const Head& head, Index first_row, Index col) {
  Index numbers = 0;
  Index decorated = 0;
  Index texts = 0;
  bool whole = true;
  bool blank = true;
  for (Index row = first_row; row < std::ssize(head.rows); ++row) {
    const std::string_view cell = head.rows[row].cell(col);
    blank = blank && cell.empty();
    if (const auto number = parse_any_feature(cell)) {
      ++numbers;
      whole = whole && is_whole(*number) && cell.find_first_of(".,") == std::string_view::npos;
    } else if (!is_missing_number(cell) && !is_infinite(cell)) {
      ++(is_decorated_number(cell) ? decorated : texts);
    }
  }
  if (blank) {
    return ColumnKind::empty;
  }
  // One number makes a column numeric, so that its other cells are reported and not ignored. Among
  // sample names, a few may happen to be numbers.
  if (texts > decorated + numbers && (numbers == 0 || col == 0)) {
    return ColumnKind::text;
  }
  return whole ? ColumnKind::whole : ColumnKind::real;
}

std::vector<double> numbers_in(const HeadRow& row, const std::vector<ColumnProfile>& columns) {
  std::vector<double> numbers;
  for (Index col = 0; col < std::ssize(columns); ++col) {
    if (const auto number = parse_any_feature(row.cell(col)); number && columns[col].numeric()) {
      numbers.push_back(*number);
    }
  }
  return numbers;
}

/// Like positions, years or wavelengths. A last column of labels may break the run.
bool runs_like_names(std::vector<double> numbers) {
  if (numbers.size() > 3) {
    numbers.pop_back();
  }
  const auto never = [&](auto holds) {
    return std::adjacent_find(numbers.begin(), numbers.end(), holds) == numbers.end();
  };
  if (numbers.size() >= 8) {
    return never(std::greater_equal<>()) || never(std::less_equal<>());
  }
  if (numbers.size() < 3) {
    return false;
  }
  const double step = numbers[1] - numbers[0];
  return step > 0 && never([step](double a, double b) { return b - a != step; }) &&
         (numbers.size() >= 5 || numbers[0] >= 100 || (step == 1 && numbers[0] <= 1));
}

/// Whether a first row of numbers is unlike every row below it.
bool stands_out(const Head& head, const std::vector<ColumnProfile>& columns) {
  const auto only_first = [&](const auto& holds) {
    return holds(head.rows[0]) && std::none_of(head.rows.begin() + 1, head.rows.end(), holds);
  };
  const std::vector<double> first = numbers_in(head.rows[0], columns);
  const bool distinct = std::set(first.begin(), first.end()).size() == first.size();
  const auto reals = std::count_if(columns.begin(), columns.end(), [](const ColumnProfile& column) {
    return column.kind == ColumnKind::real;
  });
  const auto all_whole = [&](const HeadRow& row) {
    const std::vector<double> numbers = numbers_in(row, columns);
    return std::all_of(numbers.begin(), numbers.end(), is_whole);
  };
  return (runs_like_names(first) && !runs_like_names(numbers_in(head.rows[1], columns))) ||
         (distinct && !first.empty() && (reals >= 3 || (reals > 0 && first[0] == 0)) &&
          only_first(all_whole)) ||
         (columns[0].kind == ColumnKind::text && head.rows.size() > 3 &&
          only_first([](const HeadRow& row) { return !has_digit(row.cell(0)); }));
}

/// Whether the column's first cell is a usual name for samples or labels, and none of its values.
bool is_known_heading(const Head& head, Index col) {
  const std::string_view cell = head.rows.front().cell(col);
  return (means_sample_names(cell) || means_label_column(cell) || means_feature_names(cell)) &&
         std::none_of(head.rows.begin() + 1, head.rows.end(),
                      [&](const HeadRow& row) { return row.cell(col) == cell; });
}

/// Whether the first row leaves a place for the sample names below it.
bool has_corner(const Head& head, const ColumnProfile& first_column, Index numbers) {
  const HeadRow& first = head.rows.front();
  const bool missing = (first.cell(0).empty() && first.width() > 1) ||
                       (first.field_count == head.width - 1 && numbers == 0);
  return missing && first_column.kind != ColumnKind::real && is_mostly_distinct(head, 1, 0);
}

}  // namespace

bool is_mostly_distinct(const Head& head, Index first_row, Index col) {
  std::set<std::string_view> cells;
  for (Index row = first_row; row < std::ssize(head.rows); ++row) {
    cells.insert(head.rows[row].cell(col));
  }
  return 3 * std::ssize(cells) >= 2 * (std::ssize(head.rows) - first_row);
}

std::vector<ColumnProfile> profile_columns(const Head& head, Index first_row, Index width) {
  std::vector<ColumnProfile> columns(width);
  for (Index col = 0; col < width; ++col) {
    const bool annotates = col > 0 && col <= head.preamble.annotation_columns;
    columns[col].kind = annotates ? ColumnKind::text : kind_of(head, first_row, col);
  }
  return columns;
}

HeaderGuess guess_header(const Head& head) {
  const HeadRow& first = head.rows.front();
  if (head.rows.size() == 1 || head.width == 0) {
    return parse_any_feature(first.cell(std::max<Index>(first.width() - 1, 0))) ||
                   parse_any_feature(first.cell(0))
               ? HeaderGuess::no
               : HeaderGuess::unsure;
  }
  const std::vector<ColumnProfile> columns = profile_columns(head, 1, head.width);
  Index numbers = 0;
  Index texts = 0;
  for (Index col = 0; col < head.width; ++col) {
    const std::string_view cell = first.cell(col);
    if (parse_any_feature(cell)) {
      numbers += columns[col].numeric() ? 1 : 0;
      continue;
    }
    if (is_known_heading(head, col)) {
      return HeaderGuess::yes;
    }
    texts += columns[col].numeric() && !is_missing_number(cell) && !is_infinite(cell) ? 1 : 0;
  }
  if (texts > numbers || head.preamble.samples_are_columns) {
    return HeaderGuess::yes;
  }
  if (has_corner(head, columns[0], numbers)) {
    // Above whole numbers, an empty first cell may also be a sample's missing value.
    const bool like_a_sample = columns[0].kind == ColumnKind::whole && numbers > 0 &&
                               !stands_out(head, columns) && first.cell(1) != "0" &&
                               head.rows[1].cell(0) != "0" && head.rows[1].cell(0) != "1";
    return like_a_sample ? HeaderGuess::unsure : HeaderGuess::yes;
  }
  const bool only_text = std::none_of(columns.begin(), columns.end(),
                                      [](const ColumnProfile& column) { return column.numeric(); });
  return texts > 0 || only_text || stands_out(head, columns) ? HeaderGuess::unsure
                                                             : HeaderGuess::no;
}

std::optional<NumberStyle> guess_number_style(const Head& head, Index first_row) {
  Index points = 0;
  Index commas = 0;
  bool may_group = false;
  bool hundreds = false;  // beside 1.234, a plain 987 is what thousands would look like
  for (Index row = first_row; row < std::ssize(head.rows); ++row) {
    for (const Field& field : head.rows[row].fields) {
      const auto with_point = parse_number(field.text, kDecimalPoint);
      const auto with_comma = parse_number(field.text, kDecimalComma);
      points += with_point && !with_comma ? 1 : 0;
      commas += with_comma && !with_point ? 1 : 0;
      may_group = may_group || (with_point && with_comma && *with_point != *with_comma);
      hundreds = hundreds || (with_point && with_point == with_comma && field.text.size() == 3 &&
                              &field != &head.rows[row].fields.front());
    }
    if (points + commas > 100) {
      break;
    }
  }
  if (points + commas > 0) {
    return points >= commas ? kDecimalPoint : kDecimalComma;
  }
  if (may_group && (head.delimiter == ';' || (head.delimiter == '\t' && hundreds))) {
    return std::nullopt;
  }
  return NumberStyle{};
}

}  // namespace viewfold::io
