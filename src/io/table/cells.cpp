#include "io/table/cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "archive/csv_field.hpp"
#include "base/fail.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_thousands_mark(std::string_view& text, NumberStyle style) {
  return take(text, " ") || take(text, "\u00A0") || take(text, "\u202F") || take(text, "'") ||
         (style.settled && take(text, style.decimal == '.' ? "," : "."));
}

std::optional<double> parse_plain(std::string_view text, char decimal) {
  double value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = fast_float::from_chars_advanced(
      text.data(), text.data() + text.size(), value,
      fast_float::parse_options(fast_float::chars_format::general, decimal));
  if (error != std::errc() || end != last || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

void replace_all(std::string& text, std::string_view from, char to) {
  std::size_t kept = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const bool found = take(rest, from);
    text[kept++] = found ? to : rest.front();
    rest.remove_prefix(found ? 0 : 1);
  }
  text.resize(kept);
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, NumberStyle style) {
  if (const auto plain = parse_plain(cell, style.decimal)) {
    return plain;
  }
  std::string plain;
  if (!take(cell, "+") && (take(cell, "-") || take(cell, "\u2212"))) {
    plain += '-';
  }
  const std::string_view first = take_digits(cell);
  if (first.empty() && !cell.starts_with(style.decimal)) {
    return std::nullopt;
  }
  plain += first;
  if (!first.empty() && first.size() <= 3 && first.front() != '0') {
    while (take_thousands_mark(cell, style)) {
      const std::string_view group = take_digits(cell);
      if (group.size() != 3) {
        return std::nullopt;
      }
      plain += group;
    }
  }
  return parse_plain(plain.append(cell), style.decimal);
}

std::optional<double> parse_feature(std::string_view cell, NumberStyle style) {
  if (cell == "TRUE" || cell == "True" || cell == "true") {
    return 1;
  }
  if (cell == "FALSE" || cell == "False" || cell == "false") {
    return 0;
  }
  return parse_number(cell, style);
}

std::optional<double> parse_any_feature(std::string_view cell) {
  const auto with_point = parse_feature(cell, kDecimalPoint);
  return with_point ? with_point : parse_number(cell, kDecimalComma);
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 18> kSpellings{"",
                                                        "na",
                                                        "n/a",
                                                        "n.a.",
                                                        "nan",
                                                        "-nan",
                                                        "<na>",
                                                        "null",
                                                        "\\n",
                                                        "?",
                                                        "#n/a",
                                                        "#div/0!",
                                                        "#value!",
                                                        "#ref!",
                                                        "#num!",
                                                        "[not available]",
                                                        "[not applicable]",
                                                        "[unknown]"};
  return cell.size() <= 16 &&
         std::find(kSpellings.begin(), kSpellings.end(), lower_case(cell)) != kSpellings.end();
}

bool is_missing_number(std::string_view cell) {
  return is_missing(cell) || cell == "." || cell == "None" || cell == "missing";
}

bool is_infinite(std::string_view cell) {
  cell.remove_prefix(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
  return cell.size() <= 8 && (lower_case(cell) == "inf" || lower_case(cell) == "infinity");
}

bool is_decorated_number(std::string_view cell) {
  if (std::count(cell.begin(), cell.end(), ' ') == 1 &&
      parse_any_feature(cell.substr(0, cell.find(' ')))) {
    return true;
  }
  constexpr std::string_view kDecoration = "$€£¥%()<>~-' ";
  cell.remove_prefix(std::min(cell.find_first_not_of(kDecoration), cell.size()));
  return parse_any_feature(cell.substr(0, cell.find_last_not_of(kDecoration) + 1)).has_value();
}

bool is_code(std::string_view cell) {
  return cell.size() > 1 && cell.find_first_not_of("0123456789") == std::string_view::npos &&
         (cell.front() == '0' || cell.size() > 15);
}

bool is_date(std::string_view cell) {
  const std::string_view day = cell.substr(0, cell.find_first_of(" T"));
  return day.size() >= 6 && day.size() <= 10 &&
         day.find_first_not_of("0123456789-/.") == std::string_view::npos &&
         std::count_if(day.begin(), day.end(), [](char mark) { return mark < '0'; }) == 2;
}

std::string text_of(Field field) {
  std::optional<std::string> text = archive::composed(without_formula_guard(field.text));
  if (!text) {
    fail("the text {} is not UTF-8; {}", shown(field.text), kEncodingAdvice);
  }
  if (field.quoted) {
    replace_all(*text, "\"\"", '"');
  }
  replace_all(*text, "\u00A0", ' ');
  return std::move(*text);
}

}  // namespace viewfold::io
