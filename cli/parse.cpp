#include <CLI/CLI.hpp>
#include <algorithm>

#include "arguments.hpp"
#include "console.hpp"
#include "refuse.hpp"
#include "viewfold/cluster.hpp"

namespace viewfold::cli {
namespace {

constexpr const char* kDataGroup = "Reading data";
constexpr const char* kMethodGroup = "Method";
constexpr const char* kSplitGroup = "Splits";
constexpr const char* kScoreGroup = "Scores";
constexpr const char* kRowFormats =
    ".csv, .tsv, .gz, .parquet, .npy, .npz, .mat, or an .h5ad or .h5mu to add to";

/// Takes one word each time it is given, so that it never swallows the data files after it.
template <class T>
CLI::Option* add_repeated(CLI::App& app, const std::string& name, std::vector<T>& values,
                          const std::string& form, const std::string& help) {
  return app.add_option(name, values, help)->allow_extra_args(false)->option_text(form);
}

template <class T>
CLI::Option* add_list(CLI::App& app, const std::string& name, std::vector<T>& values,
                      const std::string& form, const std::string& help) {
  return add_repeated(app, name, values, form, help)->delimiter(',');
}

CLI::Option* add_text(CLI::App& app, const std::string& name, const std::string& form,
                      const std::string& help,
                      const std::function<void(const std::string&)>& store) {
  return app.add_option_function<std::string>(name, store, help)->option_text(form);
}

void add_choice(CLI::App& app, const std::string& name, const std::string& first,
                const std::string& second, const std::string& help,
                const std::function<void(bool is_first)>& store) {
  add_text(app, name, first + '|' + second, help, [=](const std::string& word) {
    if (word != first && word != second) {
      refuse("{} takes '{}' or '{}', not '{}'", name, first, second, word);
    }
    store(word == first);
  })->group(kDataGroup);
}

void add_output(CLI::App& app, Arguments& arguments, const std::string& help, bool required) {
  add_text(app, "-o,--output", "FILE", help, [&arguments](const std::string& path) {
    arguments.outputs = {path};
  })->required(required);
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, const std::string& name,
                      const std::string& help, void (*command)(const Arguments&, Console&)) {
  return *app.add_subcommand(name, help)->callback([&arguments, command] {
    arguments.command = command;
  });
}

void add_reading(CLI::App& app, Arguments& arguments) {
  io::LoadOptions& load = arguments.load;
  app.add_option("--threads", arguments.threads, "How many to use; by default every core");
  app.add_flag("-q,--quiet", arguments.quiet, "Show no progress and no notes");
  add_list(app, "--views", load.views, "A,B", "The views to take from a file that holds several")
      ->group(kDataGroup);
  app.add_option("--labels", load.labels, "A file, a column or a variable; 'last'; or 'none'")
      ->option_text("FILE|NAME")
      ->group(kDataGroup);
  app.add_option("--groups", load.groups,
                 "Likewise; splits keep each group whole. By default, a repeating identifier")
      ->option_text("FILE|NAME")
      ->group(kDataGroup);
  add_repeated(app, "--covariates", load.covariates, "FILE[:A,B]|A,B",
               "Columns to regress out, such as age or batch; may be repeated")
      ->group(kDataGroup);
  app.add_flag_callback(
         "--transpose", [&load] { load.transpose = true; }, "The files hold a sample per column")
      ->group(kDataGroup);
  app.add_flag_callback(
         "--no-transpose", [&load] { load.transpose = false; }, "The files hold a sample per row")
      ->excludes("--transpose")
      ->group(kDataGroup);
  add_repeated(app, "--transpose-only", load.transpose_only, "FILE",
               "This file alone holds a sample per column; may be repeated")
      ->excludes("--transpose", "--no-transpose")
      ->group(kDataGroup);
  add_choice(app, "--header", "yes", "no", "Whether a table's first row names its columns",
             [&load](bool yes) { load.header = yes; });
  add_choice(app, "--row-names", "yes", "no", "Whether a table's first column names its rows",
             [&load](bool yes) { load.row_names = yes; });
  add_list(app, "--key", load.key, "COLUMN", "The column that names the samples in each table")
      ->group(kDataGroup);
  add_choice(app, "--decimal", ".", ",", "The decimal mark",
             [&load](bool point) { load.decimal = point ? '.' : ','; });
  app.add_option("--encoding", load.encoding, "Of text tables, such as cp1252; by default UTF-8")
      ->option_text("NAME")
      ->group(kDataGroup);
  add_text(app, "--join", "exact|inner|outer",
           "inner keeps the samples that every file names, and outer those of any view",
           [&load](const std::string& word) {
             if (word != "exact" && word != "inner" && word != "outer") {
               refuse("--join takes 'exact', 'inner' or 'outer', not '{}'", word);
             }
             const io::Join partial = word == "inner" ? io::Join::inner : io::Join::outer;
             load.join = word == "exact" ? io::Join::exact : partial;
           })
      ->group(kDataGroup);
}

void add_data(CLI::App& app, Arguments& arguments) {
  app.add_option("DATA", arguments.data,
                 "One [NAME=]FILE[:COLUMNS] per view, or one file with all of them")
      ->required();
  add_reading(app, arguments);
}

/// Every option of every method is a flag too. The help shows those that most methods have.
void add_settings(CLI::App& app, Arguments& arguments,
                  const std::vector<MethodInfo>& choices = methods()) {
  add_repeated(app, "--set", arguments.assignments, "[METHOD.]OPTION=VALUE",
               "Any option that `viewfold methods NAME` lists; --OPTION VALUE works too")
      ->group(kMethodGroup);
  app.add_option("--seed", arguments.evaluation.seed, "Seed of every random choice")
      ->group(kMethodGroup);
  const std::map<std::string, std::string> shown{
      {"n_components", "The width of each view's embedding"},
      {"n_features", "For scca and sda, the columns to keep: 20, 20,10 or 8:25,14:5"},
      {"pca", "First reduce each view to this many principal components"},
      {"scale", "auto, view, feature, soft or none"},
      {"preprocess", "none, sqrt, log, clr, tfidf or sqrt_tfidf; or VIEW=STEP,VIEW=STEP"},
      {"head", "linear, or knn, which puts training rows in the model"},
      {"class_weight", "none, balanced or CLASS=WEIGHT,CLASS=WEIGHT"},
      {"fusion", "sum or concat"}};
  for (const MethodInfo& method : choices) {
    for (const OptionInfo& option : method.options) {
      std::string flag = "--" + option.name;
      std::replace(flag.begin(), flag.end(), '_', '-');
      if (app.get_option_no_throw(flag) == nullptr) {
        const bool visible = shown.contains(option.name);
        add_text(app, flag, "VALUE", visible ? shown.at(option.name) : "",
                 [&arguments, name = option.name](const std::string& value) {
                   arguments.assignments.push_back(fmt::format("{}={}", name, value));
                 })
            ->group(visible ? kMethodGroup : "");
      }
    }
  }
}

void add_method(CLI::App& app, Arguments& arguments, const std::string& fallback) {
  add_text(app, "-m,--method", "NAME",
           "One that `viewfold methods` lists, or auto; by default " + fallback,
           [&arguments](const std::string& name) { arguments.methods = {name}; })
      ->group(kMethodGroup);
}

void add_scoring(CLI::App& app, Arguments& arguments, const std::string& metrics) {
  EvaluateOptions& options = arguments.evaluation;
  add_list(app, "--metric", arguments.metrics, "NAME", metrics)->group(kScoreGroup);
  app.add_option("--knn", options.knn,
                 "Predict by this many nearest training rows, as the papers do")
      ->group(kScoreGroup);
  add_list(app, "--recall-at", options.recall_at, "K", "The k of recall@k; by default 1")
      ->group(kScoreGroup);
  app.add_option("--folds", options.folds, "Folds of cross-validation; by default 5")
      ->group(kSplitGroup);
  app.add_option("--repeats", options.repeats, "Random draws, or rounds of folds")
      ->group(kSplitGroup);
}

void add_fit(CLI::App& app, Arguments& arguments) {
  CLI::App& fit = add_command(app, arguments, "fit", "Fit a method and save the model", run_fit);
  add_output(fit, arguments, "The model file, .npz", true);
  add_list(fit, "--metric", arguments.metrics, "NAME", "What --method auto aims at");
  fit.add_flag("--brief", arguments.brief, "Skip the refits that give held-out correlations");
  add_data(fit, arguments);
  add_method(fit, arguments, "mfedch");
  add_settings(fit, arguments);
}

CLI::App& add_model_user(CLI::App& command, Arguments& arguments, const std::string& formats) {
  command.add_option("MODEL", arguments.model, "A file that fit or tune wrote")->required();
  add_output(command, arguments, formats + "; by default CSV on standard output", false);
  add_data(command, arguments);
  return command;
}

void add_transform_and_predict(CLI::App& app, Arguments& arguments) {
  CLI::App& transform = add_model_user(
      add_command(app, arguments, "transform", "Embed data with a model", run_transform), arguments,
      kRowFormats);
  transform.add_flag("--per-view", arguments.per_view,
                     "Write each view's embedding, not the fused one");
  transform.add_option("--to", arguments.target_view, "Predict this view, in its own units")
      ->option_text("VIEW")
      ->excludes("--per-view");
  CLI::App& predict = add_model_user(
      add_command(app, arguments, "predict", "Predict labels with a model", run_predict), arguments,
      kRowFormats);
  predict.add_flag("--probabilities", arguments.probabilities, "Add each class's probability");
  predict.add_option("--knn", arguments.evaluation.knn,
                     "Neighbours that vote, for a model that holds training rows");
}

void add_impute_and_permute(CLI::App& app, Arguments& arguments) {
  CLI::App& impute =
      add_command(app, arguments, "impute",
                  "Fill in missing values, by GFA or by a model given first", run_impute);
  add_output(impute, arguments, "As for transform --per-view; by default CSV on standard output",
             false);
  impute.add_option("--seed", arguments.evaluation.seed, "Seed of the fit, if there is no model");
  add_data(impute, arguments);

  CLI::App& permute =
      add_command(app, arguments, "permute", "Test whether the views correlate more than by chance",
                  run_permute);
  PermutationTestOptions& options = arguments.permutation;
  permute.add_option("--permutations", options.permutations, "How many; by default 1000");
  permute.add_flag("--whole-groups", options.whole_groups,
                   "Swap whole groups, and not the rows within each");
  permute.add_option("--shrinkage", options.shrinkage,
                     "As CCA's; by default only for wide views, or over two");
  for (const std::string name : {"pca", "scale", "preprocess"}) {
    add_text(permute, "--" + name, "VALUE", "As for fit",
             [&arguments, name](const std::string& value) {
               arguments.assignments.push_back(fmt::format("{}={}", name, value));
             });
  }
  permute.add_option("--seed", arguments.evaluation.seed, "Seed of the permutations");
  permute.add_flag("--json", arguments.json, "Print JSON");
  add_data(permute, arguments);
}

void add_search(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, "search",
                                  "Find the rows of one view by those of another", run_search);
  command.add_option("MODEL", arguments.model, "A file that fit or tune wrote")->required();
  add_repeated(command, "--query", arguments.data, "[NAME=]FILE",
               "A view of the queries; may be repeated")
      ->required();
  add_repeated(command, "--index", arguments.index, "[NAME=]FILE",
               "A view of the rows to look in; may be repeated")
      ->required();
  command.add_option("-k", arguments.search.k, "Results for each query; by default 10");
  command.add_option("--hubness", arguments.search.hubness,
                     "Weight of the hubness correction; by default 0.5, and 0 is the plain cosine");
  add_output(command, arguments,
             ".csv, .tsv, .gz, .parquet, .npy, .npz or .mat; by default CSV on standard output",
             false);
  add_reading(command, arguments);
}

void add_bootstrap(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_command(app, arguments, "bootstrap",
                  "Put intervals on a model's weights, from its training data", run_bootstrap);
  BootstrapOptions& options = arguments.bootstrap;
  command.add_option("MODEL", arguments.model, "A file that fit or tune wrote")->required();
  add_output(command, arguments, "Also write every feature's intervals, as .csv", false);
  command.add_option("--resamples", options.resamples, "How many; by default 1000");
  command.add_option("--level", options.level, "Of the intervals; by default 0.95");
  command.add_option("--n-components", options.n_components, "Follow only this many");
  command.add_option("--top", arguments.top, "Features to show of each; by default 10");
  command.add_option("--seed", options.seed, "Seed of the resampling");
  add_data(command, arguments);
}

void add_cluster(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_command(app, arguments, "cluster", "Find clusters of rows, without labels", run_cluster);
  add_output(command, arguments, "Any file that predict writes; by default CSV on standard output",
             false);
  command
      .add_option("--model", arguments.model,
                  "Also save a model, with which predict assigns new rows")
      ->option_text("FILE");
  add_data(command, arguments);
  add_text(command, "-k,--n-clusters", "K", "How many; by default a number is suggested",
           [&arguments](const std::string& count) {
             arguments.assignments.push_back("n_clusters=" + count);
           })
      ->group(kMethodGroup);
  command
      .add_flag_callback(
          "--stability", [&arguments] { arguments.assignments.emplace_back("stability=true"); },
          "Measure it even though -k is given")
      ->group(kMethodGroup);
  add_text(command, "-m,--method", "NAME", "cluster, the default; uomvsc; or e2omvc",
           [&arguments](const std::string& name) { arguments.methods = {name}; })
      ->group(kMethodGroup);
  add_settings(command, arguments, clusterers());
}

void add_evaluate(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, "evaluate",
                                  "Compare methods with raw on held-out rows", run_evaluate);
  EvaluateOptions& options = arguments.evaluation;
  add_repeated(command, "-o,--output", arguments.outputs, "FILE",
               "Also write the results as .md, .tex, .csv or .json; may be repeated");
  command.add_option("--format", arguments.format, "Of standard output; by default md")
      ->check(CLI::IsMember({"md", "tex", "csv", "json"}))
      ->option_text("md|tex|csv|json");
  command.add_flag("--brief", arguments.brief, "Leave curves and embeddings out of JSON: faster");
  add_data(command, arguments);
  add_list(command, "-m,--method", arguments.methods, "A,B",
           "Names of methods or clusterers, auto, or all")
      ->group(kMethodGroup);
  command.add_flag("--tune", options.tune, "Tune each method inside each training set")
      ->group(kMethodGroup);
  add_list(command, "--train-per-class", options.train_per_class, "M,M",
           "Train on M rows of each class; a table for each M")
      ->group(kSplitGroup);
  command.add_option("--train-fraction", options.train_fraction, "Train on this share of the rows")
      ->group(kSplitGroup);
  add_scoring(command, arguments,
              "Any of accuracy, balanced_accuracy, auc, log_loss, mae, r2, recall, correlation, "
              "clustering and time");
  command
      .add_flag("--unlabelled", options.unlabelled,
                "Offer each split's spare rows without their labels")
      ->group(kSplitGroup);
  command.add_option("--splits", arguments.load.splits, "A column per split: 1 trains, 2 tests")
      ->option_text("FILE|NAME")
      ->group(kSplitGroup);
  command.add_option("--save-splits", arguments.save_splits, "Write the splits for --splits")
      ->option_text("FILE")
      ->group(kSplitGroup);
  command
      .add_flag("--best-on-test", options.best_on_test,
                "Also show the dimension that does best on the test rows, as papers do")
      ->group(kScoreGroup);
  add_list(command, "--dimensions", options.dimensions, "D,D", "The dimensions that it tries")
      ->group(kScoreGroup);
  add_settings(command, arguments);
}

void add_tune(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(
      app, arguments, "tune", "Choose options, or the method too, and save the model", run_tune);
  add_output(command, arguments, "The model file, .npz", false);
  command.add_option("--format", arguments.format, "Of the search's record; by default md")
      ->check(CLI::IsMember({"md", "json"}))
      ->option_text("md|json");
  add_data(command, arguments);
  add_method(command, arguments, "auto");
  add_repeated(command, "--grid", arguments.grid, "OPTION=A,B",
               "Search these values in place of the declared grids; may be repeated")
      ->group(kMethodGroup);
  add_scoring(command, arguments, "One of those of evaluate, but clustering and time");
  add_settings(command, arguments);
}

void add_inspect_and_methods(CLI::App& app, Arguments& arguments) {
  CLI::App& inspect =
      add_command(app, arguments, "inspect", "Describe data files or a model", run_inspect);
  inspect.add_flag("--loadings", arguments.loadings, "Show the features behind each component");
  inspect.add_option("--top", arguments.top, "How many of them; by default 10");
  inspect.add_flag("--json", arguments.json, "Print JSON");
  add_data(inspect, arguments);

  CLI::App& list = add_command(app, arguments, "methods", "List the methods, or the options of one",
                               run_methods);
  list.add_option("NAME", arguments.methods, "A method")->expected(0, 1);
  list.add_flag("--markdown", arguments.markdown, "Print the reference of options");
}

}  // namespace

std::optional<Arguments> parse(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("Learns one small space for several views of the same samples.", "viewfold");
  app.get_formatter()->column_width(32);
  app.set_version_flag("--version",
                       [] { return fmt::format("viewfold {}\n{}", version(), backend()); });
  app.require_subcommand(0, 1);
  add_fit(app, arguments);
  add_transform_and_predict(app, arguments);
  add_impute_and_permute(app, arguments);
  add_search(app, arguments);
  add_cluster(app, arguments);
  add_evaluate(app, arguments);
  add_tune(app, arguments);
  add_bootstrap(app, arguments);
  add_inspect_and_methods(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    refuse("{}; see `viewfold {}--help`", error.what(),
           commands.empty() ? "" : commands.front()->get_name() + ' ');
  }
  if (arguments.command == nullptr) {
    refuse("name a command\n\n{}", app.help());
  }
  return arguments;
}

}  // namespace viewfold::cli
