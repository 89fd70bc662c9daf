#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "arguments.hpp"

// What the commands share between the typed words and the library.
namespace viewfold::cli {

inline bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// Loads the data, and passes on its notes.
io::Loaded load_data(const Arguments& arguments, Console& console);

/// What each view lacks, a line for each that lacks anything.
std::vector<std::string> missing_lines(const Views& views);

/// The settings for all methods under "", and the others under their method's name.
std::map<std::string, Settings> settings_by_method(const Arguments& arguments,
                                                   const std::vector<std::string>& methods);

/// The settings of a command that runs one method.
Settings settings_of(const Arguments& arguments, const std::string& method);

/// Refuses a path that a model cannot be written to.
void check_model_path(const std::filesystem::path& path);

/// Splits `NAME=TEXT`. Hyphens in the name stand for underscores.
std::pair<std::string, std::string> split_assignment(const std::string& assignment,
                                                     std::string_view flag);

}  // namespace viewfold::cli
