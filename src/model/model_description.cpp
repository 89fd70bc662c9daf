#include "model/model_description.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "archive/text.hpp"
#include "data/preprocess.hpp"
#include "model/model_file.hpp"
#include "model/termination.hpp"

namespace viewfold {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 4> kUnitRows{"none", "none", "views", "fused"};
constexpr Index kMostContainers = 100'000;
constexpr std::size_t kLongestJson = std::size_t{1} << 27;

struct SettingToJson {
  Json operator()(std::monostate /*automatic*/) const { return nullptr; }
  Json operator()(double number) const {
    // JSON has no infinity, but options parse text.
    return std::isfinite(number) ? Json(number) : Json(fmt::format("{}", number));
  }
  template <class T>
  Json operator()(const T& value) const {
    return value;
  }
};

Value setting_from(const Json& json) {
  switch (json.type()) {
    case Json::value_t::null:
      return {};
    case Json::value_t::boolean:
      return json.get<bool>();
    case Json::value_t::number_integer:
    case Json::value_t::number_unsigned:
      return json.get<std::int64_t>();
    case Json::value_t::number_float:
      return json.get<double>();
    case Json::value_t::string:
      return json.get<std::string>();
    default:
      return json.get<std::vector<double>>();
  }
}

Json settings_json(const Settings& settings) {
  Json json = Json::object();
  for (const auto& [name, value] : settings) {
    json[name] = std::visit(SettingToJson{}, value);
  }
  return json;
}

Settings settings_from(const Json& json) {
  Settings settings;
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    settings[name] = setting_from(value);
  }
  return settings;
}

Json head_json(const Head& head) {
  Json json = {{"classes", head.classes.classes}, {"gain", head.fused.gain},
               {"view_gains", Json::array()},     {"redundancy", head.redundancy},
               {"shrinkage", head.shrinkage},     {"lone_classes", head.lone_classes}};
  for (const LinearHead& view : head.views) {
    json["view_gains"].push_back(view.gain);
  }
  return json;
}

/// Keys that only a fit with holes, unlabelled rows or covariates needs.
void add_cohort(const Model& model, Json& json) {
  if (model.summary.n_unlabelled > 0) {
    json["n_unlabelled"] = model.summary.n_unlabelled;
  }
  for (const Missing& own : model.summary.missing) {
    json["missing"].push_back({{"rows", own.rows}, {"cells", own.cells}, {"columns", own.columns}});
  }
  for (const CovariateCoding& own : model.views.front().preprocessor.covariates) {
    json["covariates"].push_back(
        {{"name", own.name}, {"levels", own.levels}, {"knots", own.knots}, {"means", own.means}});
  }
  for (std::size_t m = 0; m < model.views.size(); ++m) {
    if (model.views[m].factors.binary) {
      json["views"][m]["binary"] = true;
    }
  }
}

std::string json_text(const Model& model) {
  Json json = {{"format", kModelFormat},
               {"method", model.method},
               {"settings", settings_json(model.settings)},
               {"chosen", settings_json(model.summary.chosen)},
               {"head", model.head.empty() ? Json() : head_json(model.head)},
               {"voters", model.voters},
               {"fusion", model.fusion == Fusion::sum ? "sum" : "concat"},
               {"unit_rows", kUnitRows.at(static_cast<std::size_t>(model.unit_rows))},
               {"zero_length", model.zero_length},
               {"classes", model.reference_labels.classes},
               {"n_samples", model.summary.n_samples},
               {"evaluations", model.summary.evaluations},
               {"stop_reason", model.summary.message}};
  if (!model.label_type.empty()) {
    json["label_type"] = model.label_type;
  }
  for (const ViewModel& view : model.views) {
    json["views"].push_back(
        {{"name", view.name},
         {"feature_names", view.feature_names},
         {"preprocess", kStepNames.at(static_cast<std::size_t>(view.preprocessor.step))},
         {"pseudocount", view.preprocessor.pseudocount},
         {"bandwidth", view.bandwidth}});
    if (!view.source_columns.empty()) {
      json["views"].back()["source_columns"] = view.source_columns;
    }
  }
  add_cohort(model, json);
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    fail("the name of a view, a feature or a class is not UTF-8");
  }
}

void check_length(std::string_view description) {
  if (description.size() > kLongestJson) {
    fail("its names take more than the limit of {} MiB", kLongestJson >> 20);
  }
}

/// Each array or object costs the parser far more memory than its two bytes, so count them first.
void check_structure(std::string_view description) {
  Index containers = 0;
  bool in_text = false;
  for (std::size_t at = 0; at < description.size(); ++at) {
    const char character = description[at];
    at += character == '\\' ? 1 : 0;
    in_text ^= character == '"';
    if (!in_text && (character == '[' || character == '{') && ++containers > kMostContainers) {
      fail("its description has more than the limit of {} lists and objects", kMostContainers);
    }
  }
}

Index count_from(const Json& json) {
  if (!json.is_number_unsigned()) {
    fail("a count in its description is not a whole number");
  }
  return json.get<Index>();
}

Json parse_description(const archive::NpzReader& file) {
  const std::string name(archive::kModelMember);
  if (!file.contains(name)) {
    fail("this is not a Viewfold model; `viewfold fit` writes one");
  }
  const archive::Array array = file.read(name);
  check_length(array.bytes.data);
  if (array.size() != 1) {
    fail("its description is not one text");
  }
  const std::string text = array.texts().front();
  check_structure(text);
  Json json = Json::parse(text);
  if (const Index format = count_from(json.at("format")); format < 1 || format > kModelFormat) {
    fail("it is in model format {}, and this Viewfold reads formats 1 to {}{}", format,
         kModelFormat, format > kModelFormat ? "; upgrade Viewfold to open it" : "");
  }
  return json;
}

/// Older files hold the source columns as feature names: "X[:, 3]".
void migrate_positions(ViewModel& view) {
  constexpr std::string_view kPrefix = "X[:, ";
  std::vector<Index> columns;
  for (const std::string& name : view.feature_names) {
    Index& column = columns.emplace_back();
    const char* end = name.data() + name.size();
    if (!name.starts_with(kPrefix) ||
        std::string_view(std::from_chars(name.data() + kPrefix.size(), end, column).ptr, end) !=
            "]") {
      return;
    }
  }
  if (!columns.empty()) {
    view.source_columns = std::move(columns);
    view.feature_names.clear();
  }
}

Model model_from(const Json& json, const archive::NpzReader& file) {
  Model model;
  json.at("method").get_to(model.method);
  model.settings = settings_from(json.at("settings"));
  const auto fusion = json.at("fusion").get<std::string>();
  if (fusion != "sum" && fusion != "concat") {
    fail("its fusion is {}, not sum or concat", archive::shown(fusion));
  }
  model.fusion = fusion == "sum" ? Fusion::sum : Fusion::concat;
  const auto unit_rows = json.at("unit_rows").get<std::string>();
  const auto* known = std::find(kUnitRows.begin() + 1, kUnitRows.end(), unit_rows);
  if (known == kUnitRows.end()) {
    fail("its unit_rows is {}, not none, views or fused", archive::shown(unit_rows));
  }
  model.unit_rows = static_cast<UnitRows>(known - kUnitRows.begin());
  json.at("zero_length").get_to(model.zero_length);
  if (model.zero_length < 0) {
    fail("its zero_length is negative");
  }
  json.at("classes").get_to(model.reference_labels.classes);
  model.label_type = json.value("label_type", "");
  model.summary.n_samples = count_from(json.at("n_samples"));
  model.summary.evaluations = count_from(json.at("evaluations"));
  json.at("stop_reason").get_to(model.summary.message);
  model.summary.termination = termination_of(model.summary.message);
  for (const Json& described : json.at("views").get_ref<const Json::array_t&>()) {
    if (model.views.size() == file.names().size()) {
      fail("it describes more views than it has arrays");
    }
    ViewModel& view = model.views.emplace_back();
    described.at("name").get_to(view.name);
    described.at("feature_names").get_to(view.feature_names);
    described.at("bandwidth").get_to(view.bandwidth);
    if (described.contains("source_columns")) {
      for (const Json& column : described.at("source_columns")) {
        view.source_columns.push_back(count_from(column));
      }
    }
  }
  return model;
}

void read_cohort(const Json& json, Model& model) {
  model.summary.n_unlabelled = count_from(json.value("n_unlabelled", Json(0U)));
  for (const Json& own : json.value("missing", Json::array())) {
    model.summary.missing.push_back(
        {count_from(own.at("rows")), count_from(own.at("cells")), count_from(own.at("columns"))});
  }
  std::vector<CovariateCoding> codings;
  for (const Json& own : json.value("covariates", Json::array())) {
    CovariateCoding& coding = codings.emplace_back();
    own.at("name").get_to(coding.name);
    own.at("levels").get_to(coding.levels);
    own.at("knots").get_to(coding.knots);
    own.at("means").get_to(coding.means);
  }
  for (std::size_t m = 0; m < model.views.size(); ++m) {
    model.views[m].preprocessor.covariates = codings;
    model.views[m].factors.binary = json.at("views").at(m).value("binary", false);
  }
}

void read_format_2(const Json& json, Model& model) {
  read_cohort(json, model);
  model.summary.chosen = settings_from(json.at("chosen"));
  model.voters = count_from(json.value("voters", Json(1U)));
  for (std::size_t m = 0; m < model.views.size(); ++m) {
    const Json& described = json.at("views").at(m);
    const auto step = described.at("preprocess").get<std::string>();
    const auto* known = std::ranges::find(kStepNames, step);
    if (known == kStepNames.end()) {
      fail("a view's preprocess is {}, which this Viewfold lacks", archive::shown(step));
    }
    model.views[m].preprocessor.step = static_cast<Step>(known - kStepNames.begin());
    described.at("pseudocount").get_to(model.views[m].preprocessor.pseudocount);
  }
  const Json& described = json.at("head");
  if (described.is_null()) {
    return;
  }
  Head& head = model.head;
  described.at("classes").get_to(head.classes.classes);
  for (std::int32_t code = 0; code < head.classes.class_count(); ++code) {
    head.classes.codes.push_back(code);
  }
  described.at("gain").get_to(head.fused.gain);
  for (const double gain : described.at("view_gains").get<std::vector<double>>()) {
    head.views.push_back({.gain = gain});
  }
  described.at("redundancy").get_to(head.redundancy);
  described.at("shrinkage").get_to(head.shrinkage);
  head.lone_classes = count_from(described.at("lone_classes"));
}

/// Format 1 had no steps and no head: its models predict by their reference rows.
void migrate_format_1(Model& model) {
  model.settings.merge(Settings{
      {"preprocess", "none"}, {"head", "knn"}, {"target", "auto"}, {"class_weight", "none"}});
  for (ViewModel& view : model.views) {
    migrate_positions(view);
  }
}

}  // namespace

std::string description_of(const Model& model) {
  std::string text = json_text(model);
  check_length(text);
  return text;
}

Index read_description(const archive::NpzReader& file, Model& model) {
  try {
    const Json json = parse_description(file);
    const auto format = json.at("format").get<Index>();
    model = model_from(json, file);
    format == 1 ? migrate_format_1(model) : read_format_2(json, model);
    return format;
  } catch (const Json::exception& error) {
    fail("its description is damaged: {}", archive::shown(error.what()));
  }
}

}  // namespace viewfold
