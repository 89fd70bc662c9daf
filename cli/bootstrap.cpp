// bootstrap
#include "console.hpp"
#include "inputs.hpp"
#include "refuse.hpp"

namespace viewfold::cli {

void run_bootstrap(const Arguments& arguments, Console& console) {
  if (arguments.top < 1) {
    refuse("--top must be at least 1, not {}", arguments.top);
  }
  for (const std::filesystem::path output : arguments.outputs) {
    if (output.extension() != ".csv") {
      refuse("the table's name must end in .csv, unlike '{}'", output.string());
    }
    io::check_writable(output);
  }
  const Model model = Model::load(arguments.model);
  io::Loaded data = io::load_for(model, arguments.data, arguments.load, console.control());
  data.files.emplace_back(arguments.model);
  for (const std::string& output : arguments.outputs) {
    io::protect_inputs(output, data.files);
  }
  for (const std::string& line : data.notes) {
    console.note(line);
  }
  const Bootstrap found = bootstrap(model, data, arguments.bootstrap, console.control());
  for (const std::string& output : arguments.outputs) {
    Console::stop_if_asked();
    io::write_text(output, to_csv(model, found));
    console.note("wrote " + output);
  }
  console.print(to_markdown(model, found, arguments.top));
}

}  // namespace viewfold::cli
