#include "io/sample_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "io/wording.hpp"

namespace viewfold::io {

std::string as_r_name(std::string_view name) {
  const auto is_letter = [](unsigned char byte) { return byte >= 0x80 || std::isalpha(byte) != 0; };
  std::string valid = name.empty() || is_letter(name.front()) || name.front() == '.' ? "" : "X";
  for (const char character : name) {
    const bool stays =
        is_letter(character) || character == '_' || (character >= '0' && character <= '9');
    valid += stays ? character : '.';
  }
  return valid;
}

void restore_r_names(Loading& loading, const std::vector<Rows*>& named) {
  std::unordered_map<std::string, std::string> originals;  // empty where several would fit
  for (const Rows* part : named) {
    for (const std::string& name : part->names) {
      if (std::string rewritten = as_r_name(name); rewritten != name) {
        const auto [entry, added] = originals.try_emplace(std::move(rewritten), name);
        entry->second = entry->second == name ? name : "";
      }
    }
  }
  for (Rows* part : named) {
    const auto fits = [&](const std::string& name) { return originals.contains(name); };
    const auto example = std::find_if(part->names.begin(), part->names.end(), fits);
    // R leaves no name that it would rewrite.
    if (example == part->names.end() ||
        std::any_of(part->names.begin(), part->names.end(),
                    [](const std::string& name) { return as_r_name(name) != name; })) {
      continue;
    }
    loading.notes.push_back(
        fmt::format("{}: its sample names are as R rewrites them, so {} stands for {}",
                    part->origin, shown(*example), shown(originals.at(*example))));
    for (std::string& name : part->names) {
      if (const auto found = originals.find(name); found != originals.end()) {
        if (found->second.empty()) {
          fail(
              "{}: R puts dots for dashes and other punctuation, so {} could be several samples of "
              "the other files; restore the names, as read.csv(check.names = FALSE) keeps them",
              part->origin, shown(name));
        }
        name = found->second;
      }
    }
  }
}

}  // namespace viewfold::io
