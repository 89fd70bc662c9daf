// fit and tune
#include <sstream>

#include "console.hpp"
#include "inputs.hpp"
#include "refuse.hpp"
#include "viewfold/cluster.hpp"
#include "viewfold/correlations.hpp"

namespace viewfold::cli {
namespace {

Choice choice_of(const Arguments& arguments, std::string_view fallback) {
  const std::string method(arguments.methods.empty() ? fallback : arguments.methods.front());
  if (find_clusterer(method) != nullptr) {
    refuse("{0} is a clusterer; use `viewfold cluster --method {0} --model FILE`", method);
  }
  Settings settings = settings_of(arguments, method);
  if (arguments.evaluation.knn) {
    settings.emplace("head", "knn");
  }
  check_settings(method, settings);
  return {.method = method, .settings = settings};
}

/// Checks the model's path on both sides of reading the data.
Dataset training_data(const Arguments& arguments, Console& console) {
  for (const std::filesystem::path output : arguments.outputs) {
    check_model_path(output);
  }
  io::Loaded data = load_data(arguments, console);
  for (const std::string& output : arguments.outputs) {
    io::protect_inputs(output, data.files);
  }
  return data;
}

void add_held_out_correlations(Model& model, const Dataset& data, Console& console) {
  try {
    model.summary.held_out_correlations =
        held_out_correlations(data, model.method, model.settings, console.control());
  } catch (const InputError& error) {
    console.note(fmt::format("no held-out correlations: {}", error.what()));
  }
}

void save(const Model& model, const Arguments& arguments, Console& console) {
  for (const std::string& warning : model.summary.warnings) {
    console.warn("warning: " + warning);
  }
  for (const std::string& output : arguments.outputs) {
    Console::stop_if_asked();
    model.save(output);
    console.note("wrote " + output);
    for (const std::string& line : model.disclosures()) {
      console.warn("note: " + line);
    }
  }
}

TuneOptions tune_options(const Arguments& arguments) {
  const EvaluateOptions& typed = arguments.evaluation;
  if (arguments.metrics.size() > 1 || typed.recall_at.size() != 1) {
    refuse("tune aims at one figure, so give one --metric and one --recall-at");
  }
  TuneOptions options{.repeats = typed.repeats,
                      .knn = typed.knn,
                      .recall_at = typed.recall_at.front(),
                      .seed = typed.seed};
  options.folds = typed.folds.value_or(options.folds);
  if (!arguments.metrics.empty()) {
    options.metric = metric_named(arguments.metrics.front());
  }
  for (const std::string& assignment : arguments.grid) {
    const auto [option, list] = split_assignment(assignment, "--grid");
    std::vector<Value>& values = options.grid[option];
    std::istringstream words(list);
    for (std::string word; std::getline(words, word, ',');) {
      values.emplace_back(word);
    }
  }
  return options;
}

}  // namespace

void run_fit(const Arguments& arguments, Console& console) {
  const Choice choice = choice_of(arguments, "mfedch");
  if (choice.method == kAuto) {
    run_tune(arguments, console);
    return;
  }
  if (!arguments.metrics.empty()) {
    refuse(
        "--metric is for --method auto; say what the labels are with --target classes or numbers");
  }
  const Dataset data = training_data(arguments, console);
  Model model = fit(data, choice.method, choice.settings, console.control());
  model.voters = arguments.evaluation.knn.value_or(1);
  if (!arguments.brief && shows_correlations(model)) {
    add_held_out_correlations(model, data, console);
  }
  if (const std::string warning = model.summary.convergence_warning(); !warning.empty()) {
    console.warn("warning: " + warning);
  }
  save(model, arguments, console);
  console.print(summary_of(model));
}

void run_tune(const Arguments& arguments, Console& console) {
  const Choice choice = choice_of(arguments, kAuto);
  const TuneOptions options = tune_options(arguments);
  const Tuned tuned = tune(training_data(arguments, console), choice.method, choice.settings,
                           options, console.control());
  for (const std::string& line : cohort_notes(tuned.model)) {
    console.note(line);
  }
  save(tuned.model, arguments, console);
  console.print(arguments.format == "json" ? to_json(tuned.search) : to_markdown(tuned.search));
}

}  // namespace viewfold::cli
