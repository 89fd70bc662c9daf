#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/table/records.hpp"

namespace viewfold::io {

struct NumberStyle {
  char decimal = '.';
  bool settled = false;  ///< only then may the other mark separate thousands
};

inline constexpr NumberStyle kDecimalPoint{.decimal = '.', .settled = true};
inline constexpr NumberStyle kDecimalComma{.decimal = ',', .settled = true};

inline constexpr std::string_view kEncodingAdvice =
    "save the file as UTF-8, or name its encoding, such as cp1252 or utf-16, with --encoding "
    "(encoding= in Python)";

/// The whole cell as a finite number.
std::optional<double> parse_number(std::string_view cell, NumberStyle style);

/// As parse_number, with TRUE and FALSE as 1 and 0.
std::optional<double> parse_feature(std::string_view cell, NumberStyle style);

/// With whichever decimal mark fits.
std::optional<double> parse_any_feature(std::string_view cell);

/// Empty, NA, NaN, a spreadsheet error and the like.
bool is_missing(std::string_view cell);

/// As is_missing, with the spellings that could be a class's name elsewhere, such as None.
bool is_missing_number(std::string_view cell);

bool is_infinite(std::string_view cell);

/// Such as 12%, $5, (3.1) or 5 mg: not a number, but too like one to be ignored as text.
bool is_decorated_number(std::string_view cell);

/// Such as 007, or a number too long for a double: it stays text.
bool is_code(std::string_view cell);

/// Such as 2024-01-31 or 1/31/24, with or without a time.
bool is_date(std::string_view cell);

/// A name or label as the user meant it. Throws InputError unless it is UTF-8.
std::string text_of(Field field);

}  // namespace viewfold::io
