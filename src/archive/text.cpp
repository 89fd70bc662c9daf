#include "archive/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/fail.hpp"

namespace viewfold::archive {
namespace {

const utf8proc_uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::optional<std::string> mapped(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto length = utf8proc_map(as_bytes(text), std::ssize(text), &result,
                                   static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, decltype(&std::free)> owner(result, &std::free);
  if (length < 0) {
    return std::nullopt;
  }
  return std::string(reinterpret_cast<const char*>(result), length);
}

}  // namespace

std::optional<std::string> composed(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; })) {
    return std::string(text);
  }
  return mapped(text, UTF8PROC_COMPOSE);
}

std::string folded(std::string_view text) {
  return mapped(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD)
      .value_or(std::string(text));
}

std::string to_utf8(std::u32string_view code_points) {
  std::string text;
  for (const char32_t point : code_points) {
    const auto code = static_cast<utf8proc_int32_t>(point);
    if (!utf8proc_codepoint_valid(code)) {
      fail("a text holds the code {:#x}, which is not Unicode", static_cast<unsigned>(point));
    }
    std::array<utf8proc_uint8_t, 4> bytes{};
    text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
  }
  return text;
}

std::u32string to_code_points(std::string_view utf8) {
  std::u32string points;
  for (std::string_view rest = utf8; !rest.empty();) {
    utf8proc_int32_t point = 0;
    const auto length = utf8proc_iterate(as_bytes(rest), std::ssize(rest), &point);
    if (length <= 0) {
      fail("the text {} is not UTF-8", shown(utf8));
    }
    points.push_back(static_cast<char32_t>(point));
    rest.remove_prefix(length);
  }
  return points;
}

std::string shown(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  const std::string_view start = text.substr(0, kLongest);
  std::string result = "\"";
  for (std::string_view rest = start; !rest.empty();) {
    utf8proc_int32_t point = 0;
    const auto length = utf8proc_iterate(as_bytes(rest), std::ssize(rest), &point);
    const bool printable = length > 0 && utf8proc_category(point) != UTF8PROC_CATEGORY_CC;
    result += printable ? std::string(rest.substr(0, length))
                        : fmt::format("\\x{:02x}", static_cast<unsigned char>(rest.front()));
    rest.remove_prefix(printable ? length : 1);
  }
  return result + (text.size() > kLongest ? "...\"" : "\"");
}

std::string listed(const std::vector<std::string>& items) {
  constexpr std::ptrdiff_t kMostShown = 12;
  const std::ptrdiff_t count = std::min(std::ssize(items), kMostShown);
  const std::ptrdiff_t left = std::ssize(items) - count;
  return fmt::format("{}{}", fmt::join(items.begin(), items.begin() + count, ", "),
                     left > 0 ? fmt::format(" and {} more", left) : "");
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& character : lower) {
    if (character >= 'A' && character <= 'Z') {
      character += 'a' - 'A';
    }
  }
  return lower;
}

}  // namespace viewfold::archive
