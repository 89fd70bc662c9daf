#pragma once

#include <optional>
#include <string>
#include <vector>

#include "viewfold/interpret.hpp"
#include "viewfold/io.hpp"
#include "viewfold/permutation_test.hpp"
#include "viewfold/tune.hpp"

namespace viewfold::cli {

class Console;

/// Everything that can be typed. Each command reads the part that it declares.
struct Arguments {
  void (*command)(const Arguments&, Console&) = nullptr;
  int threads = 0;
  bool quiet = false;

  std::string model;
  std::vector<std::string> data;
  io::LoadOptions load;
  std::vector<std::string> outputs;
  std::string format;

  std::vector<std::string> methods;
  std::vector<std::string> assignments;  ///< [METHOD.]OPTION=VALUE
  std::vector<std::string> grid;         ///< OPTION=VALUE,VALUE,...
  std::vector<std::string> metrics;
  EvaluateOptions evaluation;  ///< tune and predict take their knn, folds and seed from here too
  std::string save_splits;
  bool brief = false;

  std::vector<std::string> index;  ///< the data that `search` looks in
  SearchOptions search;
  BootstrapOptions bootstrap;

  PermutationTestOptions permutation;

  std::string target_view;
  bool per_view = false;
  bool probabilities = false;
  bool loadings = false;
  Index top = 10;
  bool json = false;
  bool markdown = false;
};

/// Returns nothing once it has printed the help or the version. Throws InputError for bad usage.
std::optional<Arguments> parse(int argc, const char* const* argv);

void run_fit(const Arguments& arguments, Console& console);
void run_tune(const Arguments& arguments, Console& console);
void run_transform(const Arguments& arguments, Console& console);
void run_predict(const Arguments& arguments, Console& console);
void run_impute(const Arguments& arguments, Console& console);
void run_permute(const Arguments& arguments, Console& console);
void run_search(const Arguments& arguments, Console& console);
void run_bootstrap(const Arguments& arguments, Console& console);
void run_cluster(const Arguments& arguments, Console& console);
void run_evaluate(const Arguments& arguments, Console& console);
void run_inspect(const Arguments& arguments, Console& console);
void run_methods(const Arguments& arguments, Console& console);

/// What the training rows lacked, and what was taken out of them.
std::vector<std::string> cohort_notes(const Model& model);

/// What `inspect` prints for a model.
std::string summary_of(const Model& model);

/// A model that weighs its views, or has private factors, does not align them, so its correlations
/// say nothing.
bool shows_correlations(const Model& model);

}  // namespace viewfold::cli
