// search
#include "console.hpp"
#include "inputs.hpp"

namespace viewfold::cli {

void run_search(const Arguments& arguments, Console& console) {
  const std::filesystem::path output = arguments.outputs.empty() ? "-" : arguments.outputs.front();
  io::check_output_path(output);
  io::protect_inputs(output, {arguments.model});
  const Model model = Model::load(arguments.model);
  const auto load = [&](const std::vector<std::string>& specs) {
    auto data = io::load_for(model, specs, arguments.load, console.control());
    io::protect_inputs(output, data.files);
    for (const std::string& line : data.notes) {
      console.note(line);
    }
    data.views = with_covariates(std::move(data.views), data.covariates);
    return data;
  };
  const auto queries = load(arguments.data);
  const auto index = load(arguments.index);
  const SearchResult found =
      search(model, queries.views, index.views, arguments.search, console.control());
  Console::stop_if_asked();
  console.clear();
  io::write_search_result(output, found, queries.sample_names, index.sample_names);
  if (output != "-") {
    console.note("wrote " + output.string());
  }
}

}  // namespace viewfold::cli
