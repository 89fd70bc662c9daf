// transform and predict
#include <algorithm>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "console.hpp"
#include "data/column_stats.hpp"
#include "inputs.hpp"

namespace viewfold::cli {
namespace {

constexpr Index kNumbersPerBlock = Index{1} << 21;

/// A model with the data that it is applied to.
struct Job {
  std::filesystem::path output;
  Model model;
  io::Dataset data;
};

Job load_job(const Arguments& arguments, Console& console) {
  Job job{.output = arguments.outputs.empty() ? "-" : arguments.outputs.front()};
  io::check_output_path(job.output);
  check_writable(job.output);
  job.model = Model::load(arguments.model);
  job.data = io::load_for(job.model, arguments.data, arguments.load, console.control());
  job.data.files.emplace_back(arguments.model);
  protect_inputs(job.output, job.data.files);
  for (const std::string& line : job.data.notes) {
    console.note(line);
  }
  return job;
}

std::vector<Matrix> embed_rows(const Job& job, Range rows, bool per_view) {
  Views block;
  for (const View& view : job.data.views) {
    block.push_back(view.row_range(rows.first, rows.count));
  }
  try {
    if (!per_view) {
      std::vector<Matrix> fused(1);
      fused.front() = job.model.transform(block);
      return fused;
    }
    std::vector<Matrix> parts = job.model.transform_views(block);
    std::erase_if(parts, [](const Matrix& part) { return part.cols() == 0; });
    return parts;
  } catch (const InputError&) {
    // That message would count rows from the start of the block.
    for (const View& view : job.data.views) {
      require_finite(view, view.name);
    }
    throw;
  }
}

std::vector<io::EmbeddingWriter::Part> parts_of(const Job& job, bool per_view) {
  std::vector<io::EmbeddingWriter::Part> parts;
  io::EmbeddingWriter::Part fused;
  const Views matched = job.model.match(job.data.views);
  for (std::size_t view = 0; view < matched.size(); ++view) {
    if (!matched[view].absent()) {
      parts.push_back({job.model.views[view].name, job.model.views[view].component_count()});
      fused.cols = parts.back().cols + (job.model.fusion == Fusion::concat ? fused.cols : 0);
    }
  }
  return per_view ? parts : std::vector{fused};
}

}  // namespace

void run_transform(const Arguments& arguments, Console& console) {
  const Job job = load_job(arguments, console);
  const std::vector<io::EmbeddingWriter::Part> parts = parts_of(job, arguments.per_view);
  Index width = 0;
  for (const io::EmbeddingWriter::Part& part : parts) {
    width += part.cols;
  }
  Control control = console.control();
  if (job.output == "-") {
    control.progress = nullptr;  // it would land among the rows
  }
  const RunScope scope(control);
  const Index rows = job.data.rows();
  const Index block = std::max<Index>(1, kNumbersPerBlock / width);
  Stage stage("transform", rows);
  console.clear();
  io::EmbeddingWriter writer(job.output, rows, parts, job.data.sample_names);
  for (const std::filesystem::path& path : writer.paths()) {
    protect_inputs(path, job.data.files);  // an .npy output has others beside it
  }
  for (Index first = 0; first < rows; first += block) {
    const Range range{.first = first, .count = std::min(block, rows - first)};
    writer.append(embed_rows(job, range, arguments.per_view));
    stage.advance(range.count);
  }
  Console::stop_if_asked();
  for (const std::filesystem::path& written : writer.finish()) {
    if (written != "-") {
      console.note("wrote " + written.string());
    }
  }
}

void run_predict(const Arguments& arguments, Console& console) {
  const Job job = load_job(arguments, console);
  const Predictions predictions =
      job.model.predict(job.data.views, arguments.evaluation.knn, console.control());
  Console::stop_if_asked();
  console.clear();
  const Labels& known = job.model.reference_labels;
  io::write_predictions(job.output, predictions, known, job.data.sample_names);
  if (job.output != "-") {
    console.note("wrote " + job.output.string());
  }
  if (const Labels& truth = job.data.labels; !truth.empty()) {
    Index right = 0;
    for (Index row = 0; row < truth.size(); ++row) {
      right += known.classes[predictions.codes[row]] == truth.name_of(row) ? 1 : 0;
    }
    console.note(fmt::format("{} of {} predictions equal the given labels", right, truth.size()));
  }
}

}  // namespace viewfold::cli
