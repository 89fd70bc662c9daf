#include "inputs.hpp"

#include <algorithm>

#include "console.hpp"
#include "refuse.hpp"

namespace viewfold::cli {

io::Loaded load_data(const Arguments& arguments, Console& console) {
  io::Loaded data = io::load(arguments.data, arguments.load, console.control());
  for (const std::string& line : data.notes) {
    console.note(line);
  }
  return data;
}

std::vector<std::string> missing_lines(const Views& views) {
  std::vector<std::string> lines;
  for (const View& view : views) {
    if (const Missing missing = missing_in(view); missing.any()) {
      lines.push_back(
          fmt::format("{}: {}.", view.name, describe(missing, view.rows(), view.cols())));
    }
  }
  return lines;
}

std::pair<std::string, std::string> split_assignment(const std::string& assignment,
                                                     std::string_view flag) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || equals == 0) {
    refuse("{} takes OPTION=VALUE, not '{}'", flag, assignment);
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
      refuse("--set {} is for '{}', which is not among --method", assignment, method);
    }
    if (!settings[method].emplace(name.substr(dot + 1), value).second) {
      refuse("the option {} is given twice", name);
    }
  }
  return settings;
}

Settings settings_of(const Arguments& arguments, const std::string& method) {
  std::map<std::string, Settings> settings = settings_by_method(arguments, {method});
  settings[method].merge(settings[""]);
  if (arguments.evaluation.seed != 0) {
    settings[method].emplace("seed", arguments.evaluation.seed);
  }
  return settings[method];
}

void check_model_path(const std::filesystem::path& path) {
  if (path.extension() != ".npz") {
    refuse("a model file's name must end in .npz, unlike '{}'", path.string());
  }
  io::check_writable(path);
}

}  // namespace viewfold::cli
