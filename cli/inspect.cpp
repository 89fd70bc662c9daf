#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "console.hpp"
#include "inputs.hpp"
#include "refuse.hpp"
#include "viewfold/table.hpp"

namespace viewfold::cli {
namespace {

constexpr Index kShownCorrelations = 8;
constexpr Index kShownClasses = 8;
constexpr Index kShownComponents = 3;

std::string listed(const Vector& correlations, int decimals) {
  const Index shown = std::min(correlations.size(), kShownCorrelations);
  return fmt::format("{:.{}f}{}", fmt::join(std::span(correlations.data(), shown), " "), decimals,
                     correlations.size() > shown ? " ..." : "");
}

std::string labels_line(const Labels& labels) {
  if (labels.empty()) {
    return "No labels.";
  }
  const std::vector<std::vector<Index>> members = labels.members();
  std::vector<std::string> counts;
  for (Index code = 0; code < std::min(kShownClasses, labels.class_count()); ++code) {
    counts.push_back(fmt::format("{} ({})", labels.classes[code], members[code].size()));
  }
  const Index unlabelled = labels.unlabelled_count();
  return fmt::format("{} classes: {}{}.{}", labels.class_count(), fmt::join(counts, ", "),
                     labels.class_count() > kShownClasses ? " and others" : "",
                     unlabelled > 0 ? fmt::format(" {} samples have no label.", unlabelled) : "");
}

std::string data_text(const io::Loaded& data) {
  Table table{.title = fmt::format("{} samples", data.rows()),
              .header = {"view", "from", "stored", "features"},
              .notes = {labels_line(data.labels)},
              .text_columns = 3};
  for (std::size_t at = 0; at < data.views.size(); ++at) {
    const View& view = data.views[at];
    const char* dense = view.is_float32() ? "float32" : "float64";
    table.rows.push_back({view.name, data.sources[at].origin, view.is_sparse() ? "sparse" : dense,
                          fmt::to_string(view.cols())});
  }
  std::ranges::move(missing_lines(data.views), std::back_inserter(table.notes));
  if (const std::string empty = describe_empty_rows(data); !empty.empty()) {
    table.notes.push_back(empty + '.');
  }
  if (!data.groups.empty()) {
    table.notes.push_back(fmt::format("{} groups.", data.groups.class_count()));
  }
  if (!data.splits.empty()) {
    table.notes.push_back(fmt::format("{} splits.", data.splits.size()));
  }
  table.notes.insert(table.notes.end(), data.notes.begin(), data.notes.end());
  return to_markdown(std::vector{table});
}

std::string data_json(const io::Loaded& data) {
  using Json = nlohmann::ordered_json;
  Json json;
  json["n_samples"] = data.rows();
  json["n_classes"] = data.labels.empty() ? Json() : Json(data.labels.class_count());
  for (const View& view : data.views) {
    json["views"].push_back(
        {{"name", view.name}, {"n_features", view.cols()}, {"sparse", view.is_sparse()}});
    if (const Missing own = missing_in(view); own.any()) {
      json["views"].back()["missing"] = {
          {"rows", own.rows}, {"cells", own.cells}, {"columns", own.columns}};
    }
  }
  if (const Index unlabelled = data.labels.unlabelled_count(); unlabelled > 0) {
    json["n_unlabelled"] = unlabelled;
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Table loadings_table(const ViewModel& view, Index top) {
  Table table{.title = view.name + ": the features that correlate most with each component",
              .rows = std::vector<std::vector<std::string>>(std::min(top, view.loadings.rows())),
              .text_columns = kShownComponents};
  for (Index col = 0; col < std::min(kShownComponents, view.loadings.cols()); ++col) {
    table.header.push_back(fmt::format("component {}", col + 1));
    std::vector<Index> order(view.loadings.rows());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
      return std::abs(view.loadings(a, col)) > std::abs(view.loadings(b, col));
    });
    for (std::size_t rank = 0; rank < table.rows.size(); ++rank) {
      const Index feature = order[rank];
      table.rows[rank].push_back(
          fmt::format("{:+.3f} {}", view.loadings(feature, col), feature_name(view, feature)));
    }
  }
  return table;
}

Table selection_table(const ViewModel& view) {
  Table table{.title = view.name + ": the selected features",
              .header = {"component", "feature", "weight", "loading"},
              .text_columns = 2};
  const std::vector<std::vector<Index>> selected = selected_features(view);
  for (Index k = 0; k < std::ssize(selected); ++k) {
    for (const Index col : selected[k]) {
      table.rows.push_back(
          {fmt::to_string(k + 1), feature_name(view, col),
           fmt::format("{:+.3g}", view.weights(col, k)),
           view.loadings.size() > 0 ? fmt::format("{:+.3f}", view.loadings(col, k)) : ""});
    }
  }
  return table;
}

void add_explained_variance(Table& table, const Model& model) {
  const Matrix ratios = 100 * explained_variance_ratio(model);
  if (ratios.size() == 0) {
    return;
  }
  table.header.emplace_back("variance explained, %");
  for (Index m = 0; m < ratios.rows(); ++m) {
    table.rows[m].push_back(listed(ratios.row(m), 1));
  }
}

std::string model_text(const Model& model, const Arguments& arguments) {
  std::string text = summary_of(model);
  for (const ViewModel& view : model.views) {
    if (model.settings.contains("n_features")) {
      text += '\n' + to_markdown(std::vector{selection_table(view)});
    }
    if (arguments.loadings) {
      text += '\n' + to_markdown(std::vector{loadings_table(view, arguments.top)});
    }
  }
  return text;
}

}  // namespace

std::vector<std::string> cohort_notes(const Model& model) {
  std::vector<std::string> notes;
  const Summary& summary = model.summary;
  for (std::size_t m = 0; m < summary.missing.size(); ++m) {
    if (const ViewModel& view = model.views[m]; summary.missing[m].any()) {
      notes.push_back(
          fmt::format("{}: {}", view.name,
                      describe(summary.missing[m], summary.n_samples, view.feature_count())));
    }
  }
  if (summary.n_unlabelled > 0) {
    notes.push_back(fmt::format("{} samples had no label", summary.n_unlabelled));
  }
  std::vector<std::string_view> names;
  for (const CovariateCoding& covariate : model.views.front().preprocessor.covariates) {
    names.push_back(covariate.name);
  }
  if (!names.empty()) {
    notes.push_back(fmt::format("Covariates, which new rows need too: {}", fmt::join(names, ", ")));
  }
  return notes;
}

bool shows_correlations(const Model& model) {
  return model.summary.correlations.size() > 0 && model.summary.view_weights.size() == 0 &&
         model.views.front().factors.weights.size() == 0;
}

std::string summary_of(const Model& model) {
  const Summary& summary = model.summary;
  Table table{.title = fmt::format("{}, fitted on {} samples", model.method, summary.n_samples),
              .header = {"view", "features", "components"},
              .notes = {"Options: " + describe(model.settings)}};
  for (const ViewModel& view : model.views) {
    table.rows.push_back(
        {view.name, fmt::to_string(view.feature_count()), fmt::to_string(view.component_count())});
  }
  add_explained_variance(table, model);
  std::ranges::move(cohort_notes(model), std::back_inserter(table.notes));
  if (shows_correlations(model)) {
    table.notes.push_back("Correlations on the training rows: " + listed(summary.correlations, 7));
    table.notes.push_back(summary.held_out_correlations.size() > 0
                              ? "Correlations on held-out rows: " +
                                    listed(summary.held_out_correlations, 3)
                              : "They were not checked on held-out rows, and noise alone can "
                                "give correlations near 1.");
  }
  if (!summary.shrinkage.empty()) {
    table.notes.push_back(fmt::format("Shrinkage: {:.3g}", fmt::join(summary.shrinkage, " ")));
  }
  if (!summary.loss_history.empty()) {
    table.notes.push_back(fmt::format("Loss: {:.5g} to {:.5g} in {} evaluations; {}",
                                      summary.loss_history.front(), summary.loss_history.back(),
                                      summary.evaluations, summary.message));
  }
  if (!summary.chosen.empty()) {
    table.notes.push_back("Chosen on left-out rows: " + describe(summary.chosen));
  }
  if (summary.view_weights.size() > 0) {
    table.notes.push_back("Weights of the views: " + listed(summary.view_weights, 3));
  }
  if (!model.head.empty()) {
    const Index classes = model.head.classes.class_count();
    table.notes.push_back(classes > 0 ? fmt::format("Predicts {} classes by a linear head", classes)
                                      : "Predicts numbers by a linear head");
  } else if (const Labels& labels = model.reference_labels; !labels.empty()) {
    table.notes.push_back(fmt::format("Predicts {} classes from {} embedded training rows",
                                      labels.class_count(), labels.size()));
  }
  return to_markdown(std::vector{table});
}

void run_inspect(const Arguments& arguments, Console& console) {
  if (arguments.top < 1) {
    refuse("--top must be at least 1, not {}", arguments.top);
  }
  if (arguments.data.size() == 1 && io::is_model_file(arguments.data.front())) {
    const Model model = Model::load(arguments.data.front());
    if (arguments.loadings && model.views.front().loadings.size() == 0) {
      refuse("this {} model has no loadings: raw and older models on landmarks have none",
             model.method);
    }
    console.print(arguments.json ? to_json(model, arguments.loadings)
                                 : model_text(model, arguments));
    return;
  }
  const io::Loaded data = io::load(arguments.data, arguments.load, console.control());
  if (arguments.loadings) {
    refuse("--loadings needs a model file, and this is data; `viewfold fit` makes a model");
  }
  console.print(arguments.json ? data_json(data) : data_text(data));
}

}  // namespace viewfold::cli
