#include "model/model_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "archive/npz.hpp"
#include "archive/text.hpp"
#include "data/preprocess.hpp"
#include "model/termination.hpp"

namespace viewfold {
namespace {

using archive::Array;
using Json = nlohmann::json;

constexpr std::int64_t kFormat = 2;
constexpr std::array<std::string_view, 4> kUnitRows{"none", "none", "views", "fused"};
constexpr Index kMostContainers = 100'000;
constexpr std::size_t kLongestJson = std::size_t{1} << 27;

/// Calls `visit(name, field)` for each array of doubles. The same list saves and loads.
/// An optional array is passed over if it is empty and not in `file`.
template <class AnyModel, class Visit>
void for_each_array(AnyModel& model, Index format, const archive::NpzReader* file, Visit visit) {
  const auto visit_if_held = [&](const std::string& name, auto& field) {
    if (field.size() > 0 || (file != nullptr && file->contains(name))) {
      visit(name, field);
    }
  };
  for (std::size_t position = 0; position < model.views.size(); ++position) {
    auto& view = model.views[position];
    const std::string prefix = fmt::format("view{}_", position);
    visit(prefix + "mean", view.preprocessor.mean);
    visit(prefix + "scale", view.preprocessor.scale);
    visit(prefix + "weights", view.weights);
    visit(prefix + "basis", view.basis);
    visit(prefix + "landmarks", view.landmarks);
    visit(prefix + "offset", view.offset);
    visit(prefix + "reference", view.reference);
    visit(prefix + "loadings", view.loadings);
    if (format > 1) {
      visit(prefix + "idf", view.preprocessor.idf);
      visit(prefix + "frequencies", view.frequencies);
    }
    visit_if_held(prefix + "deviations", view.deviations);
    visit_if_held(prefix + "score_deviations", view.score_deviations);
    visit_if_held(prefix + "decoder", view.decoder);
    if (position < model.head.views.size()) {
      visit(prefix + "head_weights", model.head.views[position].weights);
      visit(prefix + "head_bias", model.head.views[position].bias);
    }
  }
  visit("class_values", model.reference_labels.values);
  visit("correlations", model.summary.correlations);
  visit("shrinkage", model.summary.shrinkage);
  visit("loss_history", model.summary.loss_history);
  if (format > 1) {
    visit("held_out_correlations", model.summary.held_out_correlations);
    visit("view_weights", model.summary.view_weights);
    visit("head_weights", model.head.fused.weights);
    visit("head_bias", model.head.fused.bias);
    visit("head_baseline", model.head.baseline);
    visit("head_levels", model.head.levels);
    visit("head_class_values", model.head.classes.values);
  }
}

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

std::string describe(const Model& model) {
  Json json = {{"format", kFormat},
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
  const Array array = file.read(name);
  check_length(array.bytes.data);
  if (array.size() != 1) {
    fail("its description is not one text");
  }
  const std::string text = array.texts().front();
  check_structure(text);
  Json json = Json::parse(text);
  if (const Index format = count_from(json.at("format")); format < 1 || format > kFormat) {
    fail("it is in model format {}, and this Viewfold reads formats 1 to {}{}", format, kFormat,
         format > kFormat ? "; upgrade Viewfold to open it" : "");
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

void read_format_2(const Json& json, Model& model) {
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

/// Whether the reference rows are the model's only way to predict, or were asked for by name.
bool saves_reference(const Model& model) {
  const auto asked = model.settings.find("reference_rows");
  return model.head.empty() || (asked != model.settings.end() && asked->second != Value());
}

Array read_array(const archive::NpzReader& file, const std::string& name, std::size_t dimensions) {
  Array array = file.read(name);
  if (array.shape.size() != dimensions) {
    fail("the array {} has {} dimensions, not {}", name, array.shape.size(), dimensions);
  }
  return array;
}

void read_into(const archive::NpzReader& file, const std::string& name, Matrix& field) {
  if (const Array array = read_array(file, name, 2); array.size() > 0) {
    field = array.view().to_dense();
  }
}

void read_into(const archive::NpzReader& file, const std::string& name, Vector& field) {
  field = read_array(file, name, 1).numbers();
}

template <class T>
void read_into(const archive::NpzReader& file, const std::string& name, std::vector<T>& field) {
  for (const double number : read_array(file, name, 1).numbers()) {
    if (std::is_integral_v<T> &&
        (number != std::trunc(number) || std::abs(number) > std::numeric_limits<T>::max())) {
      fail("the array {} must hold whole numbers", name);
    }
    field.push_back(static_cast<T>(number));
  }
}

Model read_model(const archive::Bytes& bytes) {
  const archive::NpzReader file(bytes);
  Model model;
  Index format = 0;
  try {
    const Json json = parse_description(file);
    format = json.at("format").get<Index>();
    model = model_from(json, file);
    format == 1 ? migrate_format_1(model) : read_format_2(json, model);
  } catch (const Json::exception& error) {
    fail("its description is damaged: {}", archive::shown(error.what()));
  }
  for_each_array(model, format, &file,
                 [&](const std::string& name, auto& field) { read_into(file, name, field); });
  read_into(file, "reference_codes", model.reference_labels.codes);
  archive::check_model(model);
  return model;
}

}  // namespace

std::vector<std::string> Model::disclosures() const {
  std::vector<std::string> lines;
  if (saves_reference(*this) && !reference_labels.empty()) {
    lines.push_back(fmt::format(
        "the file holds {} embedded training rows with their labels, for a vote of neighbours, and "
        "the data may be recoverable from them",
        reference_labels.size()));
  }
  if (views.front().landmarks.size() > 0) {
    lines.emplace_back("the file holds training rows, as the kernel's landmarks");
  }
  if (head.lone_classes > 0) {
    lines.push_back(fmt::format(
        "{} of the classes had one training row, which the file's weights for that class reflect",
        head.lone_classes));
  }
  return lines;
}

std::string Model::to_bytes() const {
  if (!saves_reference(*this) && !reference_labels.empty()) {
    Model bare = *this;
    bare.reference_labels = {};
    for (ViewModel& view : bare.views) {
      view.reference = {};
    }
    return bare.to_bytes();
  }
  const std::string description = archive::within("cannot save the model", [&] {
    archive::check_model(*this);
    std::string text = describe(*this);
    check_length(text);
    return text;
  });
  const std::vector<std::int32_t>& codes = reference_labels.codes;
  archive::NamedArrays arrays;
  arrays.emplace_back(
      archive::kModelMember,
      Array{.kind = 'S', .item_bytes = std::ssize(description), .bytes = {.data = description}});
  for_each_array(*this, kFormat, nullptr, [&](const std::string& name, const auto& field) {
    arrays.emplace_back(name, archive::array_of(field));
  });
  arrays.emplace_back("reference_codes",
                      Array{.kind = 'i',
                            .item_bytes = sizeof(std::int32_t),
                            .shape = {std::ssize(codes)},
                            .bytes = {.data = {reinterpret_cast<const char*>(codes.data()),
                                               codes.size() * sizeof(std::int32_t)}}});
  return archive::npz_bytes(arrays);
}

Model Model::from_bytes(std::string_view bytes) {
  return archive::within("the saved model", [&] { return read_model({.data = bytes}); });
}

void Model::save(const std::filesystem::path& path) const {
  constexpr std::string_view kOtherFormats =
      " .onnx .safetensors .pt .pth .ckpt .pb .keras .tflite .gguf .mlmodel .pmml .pkl .pickle"
      " .joblib .skops .rds .rda .rdata .h5 .hdf5 .mat .npy .parquet .feather .json .yaml .yml .xml"
      " .csv .tsv .txt .xlsx .html .md .tex .gz .bz2 .xz .zst .tar ";
  const std::string extension = archive::lower_case(path.extension().string());
  if (kOtherFormats.find(' ' + extension + ' ') != std::string_view::npos) {
    fail("cannot write {}: a model file is a NumPy archive, not {}; end its name in .npz",
         path.string(), extension);
  }
  archive::write_file(path, to_bytes());
}

Model Model::load(const std::filesystem::path& path) {
  return archive::within(path.string(), [&] { return read_model(archive::read_file(path)); });
}

}  // namespace viewfold
