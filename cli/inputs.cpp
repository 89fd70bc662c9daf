#include "inputs.hpp"

#include <algorithm>

#include "archive/file.hpp"
#include "base/fail.hpp"
#include "console.hpp"
#include "evaluate/usage.hpp"

namespace viewfold::cli {

io::Dataset load_data(const Arguments& arguments, Console& console) {
  io::Dataset data = io::load(arguments.data, arguments.load, console.control());
  for (const std::string& line : data.notes) {
    console.note(line);
  }
  return data;
}

void check_writable(const std::filesystem::path& path) {
  std::error_code ignored;
  // Opening a pipe and closing it again would end it for the reader.
  if (!std::filesystem::is_other(path, ignored)) {
    const archive::AtomicFile trial(path);
  }
}

void protect_inputs(const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs) {
  for (const std::filesystem::path& input : inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(output, input, ignored)) {
      fail("{} is an input, so it cannot be an output too; choose another name", output.string());
    }
  }
}

std::pair<std::string, std::string> split_assignment(const std::string& assignment,
                                                     std::string_view flag) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || equals == 0) {
    fail("{} takes OPTION=VALUE, not '{}'", flag, assignment);
  }
  std::string name = assignment.substr(0, equals);
  std::replace(name.begin(), name.end(), '-', '_');
  return {name, assignment.substr(equals + 1)};
}

std::map<std::string, Settings> settings_by_method(const Arguments& arguments,
                                                   const std::vector<std::string>& methods) {
  std::map<std::string, Settings> settings;
  for (const std::string& assignment : arguments.assignments) {
    const auto [name, value] = split_assignment(assignment, "--set");
    const std::size_t dot = name.find('.');
    const std::string method = dot == std::string::npos ? "" : name.substr(0, dot);
    if (!method.empty() && !contains(methods, method)) {
      fail("--set {} is for '{}', which is not among --method", assignment, method);
    }
    if (!settings[method].emplace(name.substr(dot + 1), value).second) {
      fail("the option {} is given twice", name);
    }
  }
  return settings;
}

}  // namespace viewfold::cli
