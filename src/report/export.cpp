// The results that programs read. docs/evaluation.md and docs/tuning.md give the schemas.
#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "archive/csv_field.hpp"
#include "model/needed_columns.hpp"
#include "viewfold/interpret.hpp"
#include "viewfold/tune.hpp"

namespace viewfold {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

Json json_of(const Settings& settings) {
  Json json = Json::object();
  for (const auto& [name, value] : settings) {
    Json& entry = json[name];
    std::visit(
        [&entry]<class T>(const T& held) {
          if constexpr (!std::is_same_v<T, std::monostate>) {
            entry = held;
          }
        },
        value);
  }
  return json;
}

Json json_of(const Matrix& matrix) {
  Json rows = Json::array();
  for (const auto& row : matrix.rowwise()) {
    rows.push_back(std::vector<double>(row.begin(), row.end()));
  }
  return rows;
}

/// Ends with a newline. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string_view name_of(Score::Of of) {
  constexpr std::array<std::string_view, 3> kNames{"fused", "mean", "view"};
  return kNames.at(static_cast<int>(of));
}

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string or_blank(const std::optional<double>& value) {
  return value ? fmt::format("{}", *value) : "";
}

template <class Item, class Convert>
Json list_of(const std::vector<Item>& items, Convert convert) {
  Json list = Json::array();
  for (const Item& item : items) {
    list.push_back(convert(item));
  }
  return list;
}

Json choice_json(const Choice& choice) {
  Json json;
  json["method"] = choice.method;
  json["settings"] = json_of(choice.settings);
  return json;
}

Json difference_json(const std::optional<Difference>& difference) {
  Json json;
  if (difference) {
    json["mean"] = difference->mean;
    json["noise"] = or_null(difference->noise);
    json["p_value"] = or_null(difference->p_value);
    json["exceeds_noise"] = difference->exceeds_noise;
  }
  return json;
}

Json score_json(const Score& score) {
  Json json;
  json["metric"] = score.metric;
  json["of"] = name_of(score.of);
  json["view"] = or_null(score.view);
  json["mean"] = score.mean;
  json["deviation"] = or_null(score.deviation);
  json["values"] = score.values;
  json["versus_raw"] = difference_json(score.versus_raw);
  json["versus_constant"] = difference_json(score.versus_constant);
  json["verdict"] = or_null(std::string(to_string(score.verdict)));
  json["curve"] = score.curve;
  return json;
}

Json result_json(const Result& result) {
  Json json;
  json["name"] = result.name;
  json["method"] = or_null(result.method);
  json["settings"] = json_of(result.settings);
  json["error"] = or_null(result.error);
  json["scores"] = list_of(result.scores, score_json);
  json["dimensions"] = result.dimensions;
  json["tuned"] = list_of(result.tuned, choice_json);
  Json& diagnostics = json["diagnostics"];
  if (const Diagnostics& found = result.diagnostics; !found.classes.empty()) {
    diagnostics["classes"] = found.classes;
    diagnostics["confusion"] = json_of(found.confusion);
    diagnostics["roc"] = json_of(found.roc);
    diagnostics["calibration"] = json_of(found.calibration);
  }
  Json& sample = json["sample"];
  if (!result.sample.rows.empty()) {
    sample["rows"] = result.sample.rows;
    sample["labels"] = result.sample.labels;
    sample["points"] = json_of(result.sample.points);
  }
  return json;
}

Json comparison_json(const Comparison& comparison) {
  Json json;
  json["data_set"] = comparison.data_set;
  json["protocol"] = comparison.protocol;
  json["views"] = comparison.view_names;
  json["n_train"] = list_of(comparison.splits, [](const Split& each) { return each.train.size(); });
  json["n_test"] = list_of(comparison.splits, [](const Split& each) { return each.test.size(); });
  json["results"] = list_of(comparison.results, result_json);
  json["constant"] = result_json(comparison.constant);
  json["warnings"] = comparison.warnings;
  json["notes"] = notes_on(comparison);
  return json;
}

Json trial_json(const Trial& trial) {
  Json json = choice_json(trial.choice);
  json["mean"] = trial.error.empty() ? Json(trial.mean) : Json();
  json["values"] = trial.values;
  json["soft_error"] = or_null(trial.soft_error);
  json["error"] = or_null(trial.error);
  return json;
}

std::string score_fields(const Score& score) {
  std::string difference = ",,,";
  if (const auto& versus = score.versus_raw) {
    difference = fmt::format("{},{},{},{}", versus->mean, or_blank(versus->noise),
                             or_blank(versus->p_value), versus->exceeds_noise);
  }
  return fmt::format("{},{},{},{},{},{},{}", score.metric, name_of(score.of),
                     score.view.empty() ? "" : csv_field(score.view), score.values.size(),
                     score.mean, or_blank(score.deviation), difference);
}

}  // namespace

std::string to_json(const Evaluation& evaluation) {
  Json json;
  json["schema"] = kSchema;
  json["version"] = version();
  json["knn"] = evaluation.options.knn ? Json(*evaluation.options.knn) : Json();
  json["seed"] = evaluation.options.seed;
  json["legend"] = legend(evaluation);
  json["comparisons"] = list_of(evaluation.comparisons, comparison_json);
  return json_text(json);
}

std::string to_json(const Search& search) {
  Json json;
  json["schema"] = kSchema;
  json["metric"] = search.metric;
  json["folds"] = search.folds;
  json["start"] = search.start;
  json["chosen"] = search.chosen;
  json["reason"] = search.reason;
  json["trials"] = list_of(search.trials, trial_json);
  return json_text(json);
}

std::string to_csv(const Evaluation& evaluation) {
  std::string text =
      "data_set,protocol,method,metric,of,view,splits,mean,deviation,"
      "versus_raw,noise,p_value,exceeds_noise,error,versus_constant,verdict\n";
  for (const Comparison& comparison : evaluation.comparisons) {
    for (const Result& result : comparison.results) {
      const std::string start = fmt::format("{},{},{}", csv_field(comparison.data_set),
                                            csv_field(comparison.protocol), csv_field(result.name));
      for (const Score& score : result.scores) {
        const auto& constant = score.versus_constant;
        text +=
            fmt::format("{},{},,{},{}\n", start, score_fields(score),
                        constant ? fmt::to_string(constant->mean) : "", to_string(score.verdict));
      }
      if (!result.error.empty()) {
        text += fmt::format("{},,,,,,,,,,,{},,\n", start, csv_field(result.error));
      }
    }
  }
  return text;
}

std::string to_json(const Model& model, bool loadings) {
  const Summary& summary = model.summary;
  Json json;
  json["method"] = model.method;
  json["settings"] = json_of(model.settings);
  json["n_samples"] = summary.n_samples;
  json["chosen"] = json_of(summary.chosen);
  json["classes"] = model.classes().classes;
  json["view_weights"] = std::vector(summary.view_weights.begin(), summary.view_weights.end());
  json["correlations"] = std::vector(summary.correlations.begin(), summary.correlations.end());
  json["held_out_correlations"] =
      std::vector(summary.held_out_correlations.begin(), summary.held_out_correlations.end());
  json["explained_variance_ratio"] = json_of(explained_variance_ratio(model));
  json["shrinkage"] = summary.shrinkage;
  json["loss_history"] = summary.loss_history;
  json["stop_reason"] = summary.message;
  json["n_unlabelled"] = summary.n_unlabelled;
  json["covariates"] = Json::array();
  for (const CovariateCoding& covariate : model.views.front().preprocessor.covariates) {
    json["covariates"].push_back(covariate.name);
  }
  for (const ViewModel& view : model.views) {
    Json& entry = json["views"].emplace_back();
    entry["name"] = view.name;
    entry["n_features"] = view.feature_count();
    entry["n_components"] = view.component_count();
    if (!summary.missing.empty()) {
      const Missing& own = summary.missing[json["views"].size() - 1];
      entry["missing"] = {{"rows", own.rows}, {"cells", own.cells}, {"columns", own.columns}};
    }
    if (is_sparse(model)) {
      for (const std::vector<Index>& columns : selected_features(view)) {
        Json& names = entry["selected_features"].emplace_back(Json::array());
        for (const Index column : columns) {
          names.push_back(feature_name(view, column));
        }
      }
    }
    if (loadings) {
      entry["feature_names"] = view.feature_names;
      entry["loadings"] = json_of(view.loadings);
    }
  }
  return json_text(json);
}

}  // namespace viewfold
