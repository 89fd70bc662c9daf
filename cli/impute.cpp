#include "console.hpp"
#include "inputs.hpp"
#include "refuse.hpp"

namespace viewfold::cli {

void run_impute(const Arguments& arguments, Console& console) {
  const std::filesystem::path output = arguments.outputs.empty() ? "-" : arguments.outputs.front();
  io::check_output_path(output);
  io::check_writable(output);
  Model model;
  io::Loaded data;
  if (const std::string& first = arguments.data.front(); io::is_model_file(first)) {
    if (arguments.data.size() == 1) {
      refuse("give the data to complete after the model");
    }
    model = Model::load(first);
    data = io::load_for(model, {arguments.data.begin() + 1, arguments.data.end()}, arguments.load,
                        console.control());
    data.files.emplace_back(first);
    for (const std::string& line : data.notes) {
      console.note(line);
    }
  } else {
    data = load_data(arguments, console);
    io::protect_inputs(output, data.files);
    model =
        fit({.views = data.views, .sample_names = data.sample_names, .covariates = data.covariates},
            "gfa", {{"seed", arguments.evaluation.seed}}, console.control());
    console.note(fmt::format("fitted gfa, with {} factors", model.views.front().component_count()));
    for (const std::string& warning : model.summary.warnings) {
      console.warn("warning: " + warning);
    }
  }
  for (const std::string& line : missing_lines(data.views)) {
    console.note(line);
  }
  Control control = console.control();
  if (output == "-") {
    control.progress = nullptr;  // it would land among the rows
  }
  console.clear();
  for (const std::filesystem::path& written : io::write_imputed(output, model, data, control)) {
    if (written != "-") {
      console.note("wrote " + written.string());
    }
  }
}

}  // namespace viewfold::cli
