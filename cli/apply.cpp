// transform and predict

#include <cmath>

#include "console.hpp"
#include "inputs.hpp"
#include "refuse.hpp"

namespace viewfold::cli {
namespace {

/// A model with the data that it is applied to.
struct Job {
  std::filesystem::path output;
  Model model;
  io::Loaded data;
};

Job load_job(const Arguments& arguments, Console& console) {
  Job job{.output = arguments.outputs.empty() ? "-" : arguments.outputs.front()};
  io::check_output_path(job.output);
  io::check_writable(job.output);
  job.model = Model::load(arguments.model);
  job.data = io::load_for(job.model, arguments.data, arguments.load, console.control());
  job.data.files.emplace_back(arguments.model);
  io::protect_inputs(job.output, job.data.files);
  for (const std::string& line : job.data.notes) {
    console.note(line);
  }
  job.data.views = with_covariates(std::move(job.data.views), job.data.covariates);
  if (const std::string empty = describe_empty_rows(job.data); !empty.empty()) {
    console.warn(fmt::format("warning: {}; such rows get the training average", empty));
  }
  return job;
}

/// How the predictions compare with labels that came with the data.
std::string agreement(const Predictions& predictions, const Labels& classes, const Labels& truth) {
  const std::vector<Index> rows = truth.labelled_rows();
  double sum = 0;
  if (classes.empty()) {
    for (const Index row : rows) {
      sum += std::abs(predictions.means[row] - truth.value_of(row));
    }
    return fmt::format("the predictions are {:.4g} from the given labels, on average",
                       sum / static_cast<double>(rows.size()));
  }
  for (const Index row : rows) {
    sum += classes.classes[predictions.codes[row]] == truth.name_of(row) ? 1 : 0;
  }
  return fmt::format("{} of {} predictions equal the given labels", sum, rows.size());
}

}  // namespace

void run_transform(const Arguments& arguments, Console& console) {
  const Job job = load_job(arguments, console);
  Control control = console.control();
  if (job.output == "-") {
    control.progress = nullptr;  // it would land among the rows
  }
  console.clear();
  for (const std::filesystem::path& written : io::write_embedding(
           job.output, job.model, job.data, arguments.per_view, control, arguments.target_view)) {
    if (written != "-") {
      console.note("wrote " + written.string());
    }
  }
}

void run_predict(const Arguments& arguments, Console& console) {
  const Job job = load_job(arguments, console);
  const std::optional<Index> knn = arguments.evaluation.knn;
  const Predictions predictions =
      arguments.probabilities ? job.model.predict_proba(job.data.views, knn, console.control())
                              : job.model.predict(job.data.views, knn, console.control());
  Console::stop_if_asked();
  console.clear();
  const Labels& classes = job.model.classes(knn);
  io::write_predictions(job.output, predictions, classes, job.data.sample_names);
  if (job.output != "-") {
    console.note("wrote " + job.output.string());
  }
  if (const Labels& truth = job.data.labels;
      classes.empty() ? truth.numeric() : truth.class_count() > 0) {
    console.note(agreement(predictions, classes, truth));
  }
}

}  // namespace viewfold::cli
