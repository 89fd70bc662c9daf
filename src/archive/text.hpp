#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace viewfold::archive {

/// UTF-8 with its accents composed, so that names which look equal are equal. Empty if `text` is
/// not UTF-8.
std::optional<std::string> composed(std::string_view text);

/// Without the differences of case and of form, such as full-width letters.
std::string folded(std::string_view text);

std::string to_utf8(std::u32string_view code_points);
std::u32string to_code_points(std::string_view utf8);

/// A user's text for a message: quoted, short, and with unprintable bytes escaped.
std::string shown(std::string_view text);

/// "a, b, c", cut short with a count when there are many.
std::string listed(const std::vector<std::string>& items);

/// ASCII letters only.
std::string lower_case(std::string_view text);

}  // namespace viewfold::archive
