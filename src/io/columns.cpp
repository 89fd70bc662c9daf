#include <algorithm>
#include <charconv>

#include "data/dense.hpp"
#include "io/data_file.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

std::vector<Index> matching(const std::vector<std::string>& names, const auto& matches) {
  std::vector<Index> found;
  for (Index col = 0; col < std::ssize(names); ++col) {
    if (matches(names[col])) {
      found.push_back(col);
    }
  }
  return found;
}

/// Names may hold hyphens themselves, so every cut is tried. An end may be left out.
std::vector<Index> find_range(std::string_view item, Index width,
                              const std::vector<std::string>& names) {
  for (const std::string_view mark : {"..", "-", ":"}) {
    for (std::size_t at = item.find(mark); at != std::string_view::npos;
         at = item.find(mark, at + 1)) {
      const std::string_view to = item.substr(at + mark.size());
      const auto first = at == 0 ? 0 : find_column(item.substr(0, at), width, names);
      const auto last = to.empty() ? width - 1 : find_column(to, width, names);
      if (first && last) {
        if (*last < *first) {
          fail("the range of columns {} runs backwards", shown(item));
        }
        return index_run(*first, *last - *first + 1);
      }
    }
  }
  return {};
}

std::vector<Index> find_columns(std::string_view item, Index width,
                                const std::vector<std::string>& names) {
  if (const auto col = find_column(item, width, names)) {
    return {*col};
  }
  if (item.ends_with('*')) {
    item.remove_suffix(1);
    return matching(names, [&](const std::string& name) { return name.starts_with(item); });
  }
  return find_range(item, width, names);
}

}  // namespace

std::optional<Index> parse_position(std::string_view text) {
  Index position = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), position);
  if (error != std::errc() || end != last || text.starts_with('-')) {
    return std::nullopt;
  }
  return position - 1;
}

std::optional<Index> find_column(std::string_view item, Index width,
                                 const std::vector<std::string>& names) {
  if (const auto col = parse_position(item)) {
    return *col >= 0 && *col < width ? col : std::nullopt;
  }
  if (item.empty()) {
    return std::nullopt;
  }
  const std::string wanted = archive::composed(item).value_or(std::string(item));
  std::vector<Index> found =
      matching(names, [&](const std::string& name) { return name == wanted; });
  if (found.empty()) {
    const std::string lower = lower_case(wanted);
    found = matching(names, [&](const std::string& name) { return lower_case(name) == lower; });
  }
  if (found.size() > 1) {
    fail("columns {} and {} are both named {}; choose by position", found[0] + 1, found[1] + 1,
         shown(item));
  }
  if (found.empty()) {
    return item == "last" ? std::optional(width - 1) : std::nullopt;
  }
  return found.front();
}

std::vector<Index> select_columns(std::string_view selector, Index width,
                                  const std::vector<std::string>& names) {
  if (const auto col = find_column(selector, width, names)) {
    return {*col};  // a name may hold a comma
  }
  std::vector<Index> chosen;
  std::vector<bool> taken(width);
  for (Fields items(selector, ','); !items.done();) {
    const std::string_view item = items.next().text;
    const std::vector<Index> found = find_columns(item, width, names);
    if (found.empty()) {
      fail("there is no column {}; positions run from 1 to {}{}", shown(item), width,
           names.empty() ? "" : ", and the names are " + listed(names));
    }
    for (const Index col : found) {
      if (taken[col]) {
        fail("{} chooses column {} twice", shown(selector), col + 1);
      }
      taken[col] = true;
      chosen.push_back(col);
    }
  }
  return chosen;
}

}  // namespace viewfold::io
