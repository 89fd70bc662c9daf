#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <string_view>

namespace viewfold::io {

/// Reads the finite number that starts `text`, correctly rounded. Returns its length, or 0.
inline std::size_t read_leading_number(std::string_view text, char decimal, double& value) {
  if (text.empty()) {
    return 0;
  }
  // Signs are random, so a branch on them would be mispredicted for every other number.
  const auto negative = static_cast<std::uint64_t>(text[0] == '-');
  if (text.size() == negative || text[negative] == '-') {
    return 0;
  }
  const auto [end, error] = fast_float::from_chars_advanced(
      text.data() + negative, text.data() + text.size(), value,
      fast_float::parse_options(fast_float::chars_format::general, decimal));
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) | (negative << 63));
  return error == std::errc() && std::isfinite(value) ? end - text.data() : 0;
}

}  // namespace viewfold::io
