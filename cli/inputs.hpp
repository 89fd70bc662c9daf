#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "arguments.hpp"

// What the commands share between the typed words and the library.
namespace viewfold::cli {

/// Loads the data, and passes on its notes.
io::Dataset load_data(const Arguments& arguments, Console& console);

/// Refuses a path that cannot be written, before any work is spent.
void check_writable(const std::filesystem::path& path);

/// Refuses an output that is one of the files that were read, under any name.
void protect_inputs(const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs);

/// The settings for all methods under "", and the others under their method's name.
std::map<std::string, Settings> settings_by_method(const Arguments& arguments,
                                                   const std::vector<std::string>& methods);

/// Splits `NAME=TEXT`. Hyphens in the name stand for underscores.
std::pair<std::string, std::string> split_assignment(const std::string& assignment,
                                                     std::string_view flag);

}  // namespace viewfold::cli
