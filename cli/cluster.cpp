#include "viewfold/cluster.hpp"

#include <fmt/format.h>

#include "console.hpp"
#include "inputs.hpp"
#include "refuse.hpp"

namespace viewfold::cli {
namespace {

void check_cluster_outputs(const std::filesystem::path& output,
                           const std::filesystem::path& model) {
  io::check_output_path(output);
  io::check_writable(output);
  if (model.empty()) {
    return;
  }
  check_model_path(model);
  if (std::filesystem::weakly_canonical(std::filesystem::absolute(output)) ==
      std::filesystem::weakly_canonical(std::filesystem::absolute(model))) {
    refuse("{} cannot hold both the clusters and the model", model.string());
  }
}

void report_clusters(const Clusters& found, const Labels& truth, Console& console) {
  std::vector<Index> sizes(found.n_clusters);
  for (const std::int32_t label : found.labels) {
    if (label != kNoCluster) {
      ++sizes[label];
    }
  }
  console.note(fmt::format("{} clusters, of {} rows", found.n_clusters, fmt::join(sizes, ", ")));
  if (found.stability) {
    console.note(
        fmt::format("stability {:.2f}: 1 means that half of the rows give the same clusters",
                    *found.stability));
  }
  if (truth.class_count() > 1) {
    const Agreement fit = agreement(found.labels, truth);
    console.note(
        fmt::format("against the given labels, which were not used: accuracy {:.1f}%, NMI {:.1f}%",
                    100 * fit.accuracy, 100 * fit.nmi));
  }
  for (const std::string& warning : found.warnings) {
    console.warn("warning: " + warning);
  }
}

}  // namespace

void run_cluster(const Arguments& arguments, Console& console) {
  const std::string method(arguments.methods.empty() ? ClusterOptions::kClusterer
                                                     : arguments.methods.front());
  const Settings settings = settings_of(arguments, method);
  const std::filesystem::path output = arguments.outputs.empty() ? "-" : arguments.outputs.front();
  check_cluster_outputs(output, arguments.model);
  const io::Loaded data = load_data(arguments, console);
  io::protect_inputs(output, data.files);
  io::protect_inputs(arguments.model, data.files);

  const Clusters found = cluster(data, method, settings, console.control());
  std::optional<Model> model;
  if (!arguments.model.empty()) {
    model = assignment_model(data, found.labels, settings, console.control());
  }
  Console::stop_if_asked();
  console.clear();
  const Labels numbered =
      Labels::from_numbers(std::vector<double>(found.labels.begin(), found.labels.end()));
  io::write_predictions(output, {.codes = numbered.codes}, numbered, data.sample_names,
                        "viewfold_cluster");
  if (output != "-") {
    console.note("wrote " + output.string());
  }
  if (model) {
    model->save(arguments.model);
    console.note("wrote " + arguments.model);
  }
  report_clusters(found, data.labels, console);
}

}  // namespace viewfold::cli
