#include "archive/csv_field.hpp"

#include <charconv>
#include <cmath>

namespace viewfold {
namespace {

/// Looks past apostrophes, so that a text which starts with one is guarded too and reads back.
bool formula_like(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' \t\r\n");
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

bool is_number(std::string_view text) {
  double value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == last && std::isfinite(value);
}

}  // namespace

std::string csv_field(std::string_view text) {
  return csv_quoted((formula_like(text) && !is_number(text) ? "'" : "") + std::string(text));
}

std::string csv_quoted(std::string field) {
  if (field.find_first_of(",;|\t\"\r\n") == std::string::npos && !field.starts_with('#')) {
    return field;
  }
  std::string quoted = "\"";
  for (const char character : field) {
    quoted.append(character == '"' ? 2 : 1, character);
  }
  return quoted + '"';
}

std::string_view without_formula_guard(std::string_view text) {
  return text.starts_with('\'') && formula_like(text) ? text.substr(1) : text;
}

}  // namespace viewfold
