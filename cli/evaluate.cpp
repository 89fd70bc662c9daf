#include <fmt/format.h>

#include <algorithm>

#include "console.hpp"
#include "inputs.hpp"
#include "refuse.hpp"

namespace viewfold::cli {
namespace {

constexpr Index kSampleRows = 500;

using Writer = std::string (*)(const Evaluation&);

const std::map<std::string, Writer>& writers() {
  static const std::map<std::string, Writer> kWriters{
      {"md", to_markdown}, {"tex", to_latex}, {"csv", to_csv}, {"json", to_json}};
  return kWriters;
}

struct Output {
  std::string path;
  std::string format;
};

/// The files, then standard output. A file's extension gives its format, or else --format does.
std::vector<Output> outputs_of(const Arguments& arguments) {
  std::vector<Output> outputs;
  for (const std::string& path : arguments.outputs) {
    if (path == "-") {
      continue;
    }
    std::string format = std::filesystem::path(path).extension().string().erase(0, 1);
    if (!writers().contains(format)) {
      format = arguments.format;
    }
    if (format.empty()) {
      refuse("{} does not end in .md, .tex, .csv or .json, so give --format", path);
    }
    io::check_writable(path);
    if (!arguments.save_splits.empty() &&
        std::filesystem::weakly_canonical(std::filesystem::absolute(path)) ==
            std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.save_splits))) {
      refuse("{} cannot hold both the results and the splits", path);
    }
    outputs.push_back({path, format});
  }
  outputs.push_back({"-", arguments.format.empty() ? "md" : arguments.format});
  return outputs;
}

std::vector<std::string> methods_for(const Dataset& data, const std::vector<std::string>& typed,
                                     const std::vector<Metric>& metrics) {
  const std::vector<std::string> usual{"pca", "lda", "cca", "mfedch", "cdclmp"};
  std::vector<std::string> names;
  for (const MethodInfo& method : methods()) {
    const bool asked = typed.empty() ? contains(usual, method.name) : contains(typed, "all");
    const bool suits = (!method.needs_labels || has_classes(data, metrics) ||
                        (method.predicts_numbers && !data.labels.empty())) &&
                       (method.yardstick || data.views.size() > 1) &&
                       (!method.two_views_only || data.views.size() == 2);
    if (asked && suits && !contains(typed, method.name)) {
      names.push_back(method.name);
    }
  }
  std::copy_if(typed.begin(), typed.end(), std::back_inserter(names),
               [](const std::string& name) { return name != "all"; });
  return names;
}

/// The stem of the one file, or else the name of the folder that holds the first.
std::string name_of(const io::Loaded& data, const Arguments& arguments) {
  if (data.files.empty()) {
    return {};
  }
  const std::filesystem::path first = std::filesystem::absolute(data.files.front());
  const bool one_file = arguments.data.size() == 1 ||
                        std::count(data.files.begin(), data.files.end(), data.files.front()) ==
                            std::ssize(data.files);
  return (one_file ? first.stem() : first.lexically_normal().parent_path().filename()).string();
}

/// Splits that the file holds are used unless the user describes others.
std::vector<Split> given_splits(const io::Loaded& data, const Arguments& arguments) {
  const EvaluateOptions& options = arguments.evaluation;
  const bool drawn = !options.train_per_class.empty() || options.train_fraction || options.folds ||
                     options.repeats;
  if (drawn && !arguments.load.splits.empty() && arguments.load.splits != "none") {
    refuse("--splits cannot go with --train-per-class, --train-fraction, --folds or --repeats");
  }
  return drawn ? std::vector<Split>() : data.splits;
}

void save_splits(const Evaluation& evaluation, const io::Loaded& data, const std::string& path) {
  std::vector<Split> splits;
  for (const Comparison& comparison : evaluation.comparisons) {
    splits.insert(splits.end(), comparison.splits.begin(), comparison.splits.end());
  }
  io::write_splits(path, roles_of(splits, data.rows()), data.sample_names);
}

/// Warns of each failure, and refuses if nothing that was asked for ran.
void check_failures(const Evaluation& evaluation, const std::vector<std::string>& asked,
                    Console& console) {
  std::vector<std::string> failures;
  bool any_ran = false;
  for (const Comparison& comparison : evaluation.comparisons) {
    for (const Result& result : comparison.results) {
      any_ran = any_ran || (result.error.empty() && contains(asked, result.method));
      if (!result.error.empty()) {
        failures.push_back(fmt::format("{} failed on {}", result.name, result.error));
      }
    }
  }
  for (const std::string& warning : evaluation.comparisons.front().warnings) {
    console.warn("warning: " + warning);
  }
  if (!any_ran) {
    refuse("{}", fmt::join(failures, "\n"));
  }
  for (const std::string& failure : failures) {
    console.warn(failure);
  }
}

EvaluateOptions options_of(const Arguments& arguments, const std::vector<Output>& outputs) {
  EvaluateOptions options = arguments.evaluation;
  for (const std::string& metric : arguments.metrics) {
    options.metrics.push_back(metric_named(metric));
  }
  const auto is_json = [](const Output& output) { return output.format == "json"; };
  if (!arguments.brief && std::any_of(outputs.begin(), outputs.end(), is_json)) {
    options.curves = true;
    options.sample_rows = kSampleRows;
  }
  return options;
}

}  // namespace

void run_evaluate(const Arguments& arguments, Console& console) {
  const std::vector<Output> outputs = outputs_of(arguments);
  EvaluateOptions options = options_of(arguments, outputs);
  if (!arguments.save_splits.empty()) {
    io::check_output_path(arguments.save_splits);
    io::check_writable(arguments.save_splits);
  }
  const io::Loaded loaded = load_data(arguments, console);
  io::protect_inputs(arguments.save_splits, loaded.files);
  for (const Output& output : outputs) {
    io::protect_inputs(output.path, loaded.files);
  }
  Dataset data = loaded;
  data.name = name_of(loaded, arguments);
  data.splits = given_splits(loaded, arguments);
  const std::vector<std::string> names = methods_for(data, arguments.methods, options.metrics);
  std::map<std::string, Settings> settings = settings_by_method(arguments, names);
  options.settings = settings[""];
  std::vector<Candidate> candidates;
  candidates.reserve(names.size());
  for (const std::string& name : names) {
    candidates.push_back({.method = name, .settings = settings[name]});
  }

  const Evaluation evaluation = evaluate({data}, candidates, options, console.control());
  check_failures(evaluation, names, console);
  Console::stop_if_asked();
  console.clear();
  if (!arguments.save_splits.empty()) {
    save_splits(evaluation, loaded, arguments.save_splits);
  }
  for (const Output& output : outputs) {
    io::write_text(output.path, writers().at(output.format)(evaluation));
  }
}

}  // namespace viewfold::cli
