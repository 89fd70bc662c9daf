// The tables that people read.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "viewfold/table.hpp"
#include "viewfold/tune.hpp"

namespace viewfold {
namespace {

using Cell = std::function<std::string(const Result&, const Score&)>;

std::string number(std::string_view metric, double value, double typical, bool sign = false) {
  return FigureStyle::of(metric).show(value, typical, sign);
}

std::string heading(std::string_view metric) { return FigureStyle::of(metric).heading(); }

bool lower_is_better(std::string_view metric) { return FigureStyle::of(metric).lower_is_better; }

bool is_prediction(const Score& score) { return FigureStyle::of(score.metric).is_prediction; }

bool measures_as(const Score& a, const Score& b) {
  return a.metric == b.metric && a.of == b.of && a.view == b.view;
}

/// One example of each kind of score in the comparison, with the time last.
std::vector<const Score*> kinds_of(const Comparison& comparison) {
  std::vector<const Score*> kinds;
  for (const Result& result : comparison.results) {
    for (const Score& score : result.scores) {
      if (std::none_of(kinds.begin(), kinds.end(),
                       [&](const Score* kind) { return measures_as(*kind, score); })) {
        kinds.push_back(&score);
      }
    }
  }
  std::stable_partition(kinds.begin(), kinds.end(),
                        [](const Score* kind) { return kind->metric != "fit_seconds"; });
  return kinds;
}

/// The results in the order of a table's rows: the constant guess, if it has a score, follows raw.
std::vector<const Result*> rows_of(const Comparison& comparison, bool with_constant) {
  std::vector<const Result*> rows;
  for (const Result& result : comparison.results) {
    rows.push_back(&result);
    if (rows.size() == 1 && with_constant && !comparison.constant.scores.empty()) {
      rows.push_back(&comparison.constant);
    }
  }
  return rows;
}

Table start_table(const std::vector<const Result*>& results, std::string title) {
  Table table{.title = std::move(title), .header = {"method"}};
  for (const Result* result : results) {
    table.rows.push_back({result->name});
  }
  return table;
}

void add_column(Table& table, const std::vector<const Result*>& results, const Score& kind,
                std::string header, const Cell& cell) {
  table.header.push_back(std::move(header));
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    const Result& result = *results[row];
    const auto found = std::find_if(result.scores.begin(), result.scores.end(),
                                    [&](const Score& score) { return measures_as(score, kind); });
    if (found != result.scores.end()) {
      table.rows[row].push_back(cell(result, *found));
    } else {
      table.rows[row].emplace_back(!result.error.empty() && table.header.size() == 2 ? "failed"
                                                                                     : "-");
    }
  }
}

Cell mean_cell(const Score& kind) {
  return [&kind](const Result&, const Score& score) {
    return number(score.metric, score.mean, kind.mean) +
           (score.deviation && score.metric != "fit_seconds"
                ? " ± " + number(score.metric, *score.deviation, kind.mean)
                : "");
  };
}

Cell difference_cell(const Score& kind) {
  return [&kind](const Result&, const Score& score) -> std::string {
    if (!score.versus_raw) {
      return "-";
    }
    return number(score.metric, score.versus_raw->mean, kind.mean, true) +
           (score.verdict == Verdict::none ? "" : fmt::format(" {:6}", to_string(score.verdict)));
  };
}

Cell best_cell(const Score& kind) {
  return [&kind](const Result& result, const Score& score) -> std::string {
    if (score.curve.empty()) {
      return "-";
    }
    const auto best = lower_is_better(score.metric)
                          ? std::min_element(score.curve.begin(), score.curve.end())
                          : std::max_element(score.curve.begin(), score.curve.end());
    return fmt::format("{} (d={})", number(score.metric, *best, kind.mean),
                       result.dimensions[best - score.curve.begin()]);
  };
}

std::string name_of(const Choice& choice) {
  return choice.settings.empty() ? choice.method
                                 : fmt::format("{} ({})", choice.method, describe(choice.settings));
}

std::string tuning_note(const Result& result) {
  std::map<std::string, int> counts;
  for (const Choice& choice : result.tuned) {
    ++counts[name_of(choice)];
  }
  const auto most =
      std::max_element(counts.begin(), counts.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  return fmt::format("{} was tuned inside each training set, and chose {} in {} of {}.",
                     result.name, most->first, most->second, result.tuned.size());
}

std::string title_of(const Comparison& comparison) {
  return fmt::format("{}{}{}, {} split{}", comparison.data_set,
                     comparison.data_set.empty() ? "" : ": ", comparison.protocol,
                     comparison.splits.size(), comparison.splits.size() == 1 ? "" : "s");
}

Table main_table(const Comparison& comparison, bool best_on_test) {
  const std::vector<const Result*> results = rows_of(comparison, true);
  Table table = start_table(results, title_of(comparison));
  for (const Score* kind : kinds_of(comparison)) {
    if (is_prediction(*kind) && kind->of != Score::Of::fused) {
      continue;
    }
    add_column(table, results, *kind, heading(kind->metric), mean_cell(*kind));
    if (is_prediction(*kind) || kind->metric == "kmeans_accuracy" ||
        kind->metric == "cluster_accuracy") {
      add_column(table, results, *kind, "vs raw", difference_cell(*kind));
    }
    if (best_on_test && (is_prediction(*kind) || !kind->curve.empty())) {
      add_column(table, results, *kind, "best on test", best_cell(*kind));
    }
  }
  table.notes = notes_on(comparison);
  return table;
}

Table view_table(const Comparison& comparison, const std::string& metric, bool best_on_test) {
  const std::vector<const Result*> results = rows_of(comparison, false);
  Table table =
      start_table(results, fmt::format("{}: {} by view{}", title_of(comparison), heading(metric),
                                       best_on_test ? ", best on test" : ""));
  for (const Score* kind : kinds_of(comparison)) {
    if (kind->metric == metric && kind->of != Score::Of::fused) {
      add_column(table, results, *kind, kind->of == Score::Of::view ? kind->view : "mean",
                 best_on_test ? best_cell(*kind) : mean_cell(*kind));
    }
  }
  return table;
}

std::vector<Table> tables_of(const Evaluation& evaluation) {
  const bool best_on_test = evaluation.options.best_on_test;
  std::vector<Table> tables;
  for (const Comparison& comparison : evaluation.comparisons) {
    tables.push_back(main_table(comparison, best_on_test));
    for (const Score* kind : kinds_of(comparison)) {
      if (is_prediction(*kind) && kind->of == Score::Of::mean) {
        tables.push_back(view_table(comparison, kind->metric, false));
        if (best_on_test) {
          tables.push_back(view_table(comparison, kind->metric, true));
        }
      }
    }
  }
  if (!tables.empty()) {
    const std::vector<std::string> notes = legend(evaluation);
    tables.back().notes.insert(tables.back().notes.end(), notes.begin(), notes.end());
  }
  return tables;
}

}  // namespace

std::vector<std::string> notes_on(const Comparison& comparison) {
  std::vector<std::string> notes;
  for (const std::string& warning : comparison.warnings) {
    notes.push_back(fmt::format("Warning: {}.", warning));
  }
  for (const Result& result : comparison.results) {
    if (!result.error.empty()) {
      notes.push_back(fmt::format("{} failed on {}.", result.name, result.error));
    } else if (!result.tuned.empty()) {
      notes.push_back(tuning_note(result));
    }
  }
  return notes;
}

std::vector<std::string> legend(const Evaluation& evaluation) {
  const EvaluateOptions& options = evaluation.options;
  bool predicts = false;
  bool recalls = false;
  bool tested = false;
  bool assigns = false;
  for (const Comparison& comparison : evaluation.comparisons) {
    for (const Score* kind : kinds_of(comparison)) {
      predicts = predicts || is_prediction(*kind);
      recalls = recalls || kind->metric.starts_with("recall");
      assigns = assigns || kind->metric == "cluster_accuracy";
      tested = tested || (kind->deviation && is_prediction(*kind));
    }
  }
  std::vector<std::string> notes{
      "Mean ± deviation over the splits. raw learns nothing: it scales "
      "the views and joins them.",
      "The constant guess never looks at the views: the commonest class, the median, or any "
      "partner."};
  if (predicts) {
    notes.push_back(
        options.knn
            ? fmt::format("Predictions are {}-NN, on the fused embedding unless by view.",
                          *options.knn)
            : "Predictions are those of each model's own head, from all the views unless by view.");
  }
  if (assigns) {
    notes.emplace_back(
        "Clusters are found on the training rows, as many as they have classes, and the test rows "
        "are assigned to them. A method that is no clusterer gets k-means on its embedding.");
  }
  if (tested) {
    notes.emplace_back(
        "vs raw is the paired difference: better or worse at the 5% level, or noise. chance beats "
        "raw but not the constant guess.");
  }
  if (recalls) {
    notes.emplace_back(
        "Recall finds a test row's partner in another view; raw, pca and lda have none.");
  }
  if (options.best_on_test) {
    notes.emplace_back(
        "Best on test picks the dimension on the test rows, as papers do. It flatters.");
  }
  if (!options.settings.empty()) {
    notes.push_back(fmt::format("Where a method has the option: {}.", describe(options.settings)));
  }
  return notes;
}

std::string to_markdown(const Evaluation& evaluation) { return to_markdown(tables_of(evaluation)); }

std::string to_latex(const Evaluation& evaluation) { return to_latex(tables_of(evaluation)); }

std::string to_markdown(const Search& search) {
  constexpr std::size_t kShown = 10;
  const Trial& chosen = search.trials.at(search.chosen);
  std::vector<const Trial*> finished;
  std::size_t refused = 0;
  for (const Trial& trial : search.trials) {
    refused += trial.error.empty() ? 0 : 1;
    if (std::ssize(trial.values) == search.folds) {
      finished.push_back(&trial);
    }
  }
  std::stable_sort(finished.begin(), finished.end(), [&](const Trial* a, const Trial* b) {
    return lower_is_better(search.metric) ? a->mean < b->mean : a->mean > b->mean;
  });
  Table table{.title = "Chose " + name_of(chosen.choice),
              .header = {"method", "settings", "", heading(search.metric)},
              .text_columns = 3};
  for (const Trial* trial : finished) {
    const char* mark = trial == &search.trials[search.start] ? "start" : "";
    mark = trial == &chosen ? "chosen" : mark;
    if (table.rows.size() < kShown || *mark != '\0') {
      table.rows.push_back({trial->choice.method, describe(trial->choice.settings), mark,
                            number(search.metric, trial->mean, chosen.mean)});
    }
  }
  table.notes = {
      search.reason,
      "These figures made the choice, so they flatter it. Nested evaluation gives a fair one."};
  if (search.folds > 1 || refused > 0) {
    table.notes.insert(table.notes.begin(),
                       fmt::format("{} settings on {} folds: {} dropped early and {} refused.",
                                   search.trials.size(), search.folds,
                                   search.trials.size() - finished.size() - refused, refused));
  }
  return to_markdown(std::vector{table});
}

}  // namespace viewfold
