#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "console.hpp"
#include "inputs.hpp"
#include "refuse.hpp"
#include "viewfold/table.hpp"

namespace viewfold::cli {
namespace {

PermutationTestOptions permutation_options(const Arguments& arguments) {
  const Settings typed = resolve_settings("cca", settings_by_method(arguments, {})[""]);
  const auto common = from_settings<CommonOptions>(typed);
  PermutationTestOptions options = arguments.permutation;
  options.pca = common.pca;
  options.scale = common.scale;
  options.preprocess = common.preprocess;
  options.seed = arguments.evaluation.seed;
  return options;
}

Table permutation_table(const PermutationTest& test, const Dataset& data,
                        const PermutationTestOptions& options) {
  Table table{
      .title = fmt::format("{} permutations of {} samples", options.permutations, test.n_samples),
      .header = {"component", "correlation", "p"},
      .notes = {"p is for \"this correlation and all later ones are zero\", and controls the "
                "family-wise error rate."}};
  for (Index k = 0; k < test.p_values.size(); ++k) {
    table.rows.push_back({fmt::to_string(k + 1), fmt::format("{:.4f}", test.correlations(k)),
                          fmt::format("{:.3g}", test.p_values(k))});
  }
  if (test.n_samples < data.rows()) {
    table.notes.push_back(fmt::format("{} samples that lack a view or a covariate were left out.",
                                      data.rows() - test.n_samples));
  }
  for (const Covariate& covariate : data.covariates) {
    table.notes.push_back(fmt::format("The effect of {} was removed.", covariate.name));
  }
  if (!data.groups.empty()) {
    table.notes.emplace_back(options.whole_groups ? "Whole groups of one size were swapped."
                                                  : "Rows were permuted within their groups.");
  }
  if (!test.shrinkage.empty()) {
    table.notes.push_back(
        fmt::format("The views were shrunk by {:.3g}. Wide views reach high correlations by "
                    "chance, so go by p.",
                    fmt::join(test.shrinkage, ", ")));
  }
  return table;
}

}  // namespace

void run_permute(const Arguments& arguments, Console& console) {
  const PermutationTestOptions options = permutation_options(arguments);
  const io::Loaded data = load_data(arguments, console);
  const PermutationTest test = permutation_test(data, options, console.control());
  if (!arguments.json) {
    console.print(to_markdown(std::vector{permutation_table(test, data, options)}));
    return;
  }
  const nlohmann::ordered_json json = {
      {"n_samples", test.n_samples},
      {"correlations", std::vector(test.correlations.begin(), test.correlations.end())},
      {"p_values", std::vector(test.p_values.begin(), test.p_values.end())},
      {"shrinkage", test.shrinkage}};
  console.print(json.dump(2) + '\n');
}

}  // namespace viewfold::cli
