#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "arguments.hpp"
#include "console.hpp"
#include "inputs.hpp"
#include "viewfold/cluster.hpp"
#include "viewfold/table.hpp"

namespace viewfold::cli {
namespace {

constexpr std::size_t kLineWidth = 80;

std::string wrapped(const std::string& text, std::size_t indent) {
  std::istringstream words(text);
  std::string result;
  std::string line;
  for (std::string word; words >> word;) {
    if (!line.empty() && indent + line.size() + 1 + word.size() > kLineWidth) {
      result += std::string(indent, ' ') + std::exchange(line, {}) + '\n';
    }
    line += (line.empty() ? "" : " ") + word;
  }
  return result + std::string(indent, ' ') + line + '\n';
}

bool is_reconstruction(const MethodInfo& method) {
  return method.provenance == Provenance::reconstructed;
}

std::string views_taken(const MethodInfo& method) {
  if (method.yardstick) {
    return "1+";
  }
  return method.two_views_only ? "2" : "2+";
}

std::string facts(const MethodInfo& method) {
  return fmt::format(
      "Takes {} views{}. In Python: viewfold.{}. {}Source: {}", views_taken(method),
      method.needs_labels ? " and needs labels" : "", method.class_name,
      is_reconstruction(method)
          ? "A reconstruction from a description, which may differ from the publication. "
          : "",
      method.source);
}

std::string grid_of(const OptionInfo& option) {
  std::string text;
  for (const Value& value : option.grid) {
    text += (text.empty() ? "" : ", ") + to_string(value);
  }
  return text;
}

// In the order of the overview.
enum class Group : std::uint8_t { first, clusterer, unsupervised, supervised, embedding, joined };
constexpr std::array<std::string_view, 6> kGroupTitles{
    "Start with these",
    "Clusterers, for the commands cluster and evaluate",
    "More projections without labels",
    "More projections with labels",
    "Embeddings of the training rows, with a regression for new ones",
    "Yardsticks on the concatenated views"};

Group group_of(const MethodInfo& method) {
  if (contains({"cca", "gfa", "mfedch", "multikernel", "scca", "sda"}, method.name)) {
    return Group::first;
  }
  if (find_clusterer(method.name) != nullptr) {
    return Group::clusterer;
  }
  if (contains({"mse", "mrpe", "cmsre"}, method.name)) {
    return Group::embedding;
  }
  if (method.yardstick) {
    return Group::joined;
  }
  return method.needs_labels ? Group::supervised : Group::unsupervised;
}

std::vector<MethodInfo> methods_and_clusterers() {
  std::vector<MethodInfo> all = methods();
  all.insert(all.end(), clusterers().begin(), clusterers().end());
  return all;
}

std::string overview() {
  std::vector<Table> tables;
  tables.reserve(kGroupTitles.size());
  for (const std::string_view title : kGroupTitles) {
    tables.push_back({.title = std::string(title),
                      .header = {"method", "views", "labels", "kind", "summary"},
                      .text_columns = 5});
  }
  for (const MethodInfo& method : methods_and_clusterers()) {
    const Group group = group_of(method);
    const char* kind = is_reconstruction(method) ? "reconstruction" : "published";
    const bool is_ours = method.name == ClusterOptions::kClusterer;
    tables[static_cast<std::size_t>(group)].rows.push_back(
        {method.name, views_taken(method), method.needs_labels ? "needed" : "",
         is_ours ? "ours" : kind, method.summary});
  }
  return to_markdown(tables) +
         "\nA reconstruction was built from a description, and may differ from the publication.\n"
         "`viewfold methods NAME` lists a method's options. `--method auto` chooses for you.\n";
}

std::string details(const MethodInfo& method) {
  std::string text = wrapped(method.name + ": " + method.summary, 0) + '\n' +
                     wrapped(facts(method), 0) + "\nOptions, for --set NAME=VALUE:\n";
  for (const OptionInfo& option : method.options) {
    text += fmt::format("\n  {}={}  ({})\n{}", option.name, to_string(option.default_value),
                        option.accepted(), wrapped(option.help, 6));
    if (!option.grid.empty()) {
      text += wrapped(fmt::format("Tuning tries {}.", grid_of(option)), 6);
    }
  }
  return text;
}

Table options_table(std::string title, std::span<const OptionInfo> options) {
  Table table{.title = std::move(title),
              .header = {"option", "default", "accepts", "tuning tries", "meaning"},
              .text_columns = 5};
  for (const OptionInfo& option : options) {
    table.rows.push_back({option.name, to_string(option.default_value), option.accepted(),
                          grid_of(option), option.help});
  }
  return table;
}

std::string reference(std::span<const MethodInfo> chosen) {
  CommonOptions defaults;
  OptionTable common;
  defaults.declare(common);
  std::vector<Table> tables{options_table("Every method", common.infos())};
  for (const MethodInfo& method : chosen) {
    const std::size_t own = method.options.size() -
                            (find_clusterer(method.name) != nullptr ? 0 : common.infos().size());
    tables.push_back(options_table(method.name, std::span(method.options).first(own)));
    tables.back().notes = {method.summary, facts(method)};
  }
  return "# Options\n\nThis page is the output of `viewfold methods --markdown`.\n\n" +
         to_markdown(tables);
}

}  // namespace

void run_methods(const Arguments& arguments, Console& console) {
  if (arguments.methods.empty()) {
    console.print(arguments.markdown ? reference(methods_and_clusterers()) : overview());
    return;
  }
  const MethodInfo* clusterer = find_clusterer(arguments.methods.front());
  const MethodInfo& method =
      clusterer != nullptr ? *clusterer : method_info(arguments.methods.front());
  console.print(arguments.markdown ? reference({&method, 1}) : details(method));
}

}  // namespace viewfold::cli
