// The results that programs read. docs/evaluation.md and docs/tuning.md give the schemas.
#include <fmt/format.h>

#include <array>

#include "archive/csv_field.hpp"
#include "report/json.hpp"
#include "viewfold/tune.hpp"

namespace viewfold {
namespace {

constexpr int kSchema = 1;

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

Json score_json(const Score& score) {
  Json json;
  json["metric"] = score.metric;
  json["of"] = name_of(score.of);
  json["view"] = or_null(score.view);
  json["mean"] = score.mean;
  json["deviation"] = or_null(score.deviation);
  json["values"] = score.values;
  Json& difference = json["versus_raw"];
  if (score.versus_raw) {
    difference["mean"] = score.versus_raw->mean;
    difference["noise"] = or_null(score.versus_raw->noise);
    difference["p_value"] = or_null(score.versus_raw->p_value);
    difference["exceeds_noise"] = score.versus_raw->exceeds_noise;
  }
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

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string to_json(const Evaluation& evaluation) {
  Json json;
  json["schema"] = kSchema;
  json["version"] = version();
  json["knn"] = evaluation.options.knn;
  json["seed"] = evaluation.options.seed;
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
  json["trials"] = list_of(search.trials, trial_json);
  return json_text(json);
}

std::string to_csv(const Evaluation& evaluation) {
  std::string text =
      "data_set,protocol,method,metric,of,view,splits,mean,deviation,"
      "versus_raw,noise,p_value,exceeds_noise,error\n";
  for (const Comparison& comparison : evaluation.comparisons) {
    for (const Result& result : comparison.results) {
      const std::string start = fmt::format("{},{},{}", csv_field(comparison.data_set),
                                            csv_field(comparison.protocol), csv_field(result.name));
      for (const Score& score : result.scores) {
        text += fmt::format("{},{},\n", start, score_fields(score));
      }
      if (!result.error.empty()) {
        text += fmt::format("{},,,,,,,,,,,{}\n", start, csv_field(result.error));
      }
    }
  }
  return text;
}

}  // namespace viewfold
