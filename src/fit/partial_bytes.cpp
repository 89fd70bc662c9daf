#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "data/preprocess.hpp"
#include "fit/checks.hpp"
#include "fit/partial_state.hpp"

namespace viewfold {
namespace {

using Json = nlohmann::json;

template <class Numbers>
Json packed(const Numbers& numbers) {
  std::vector<std::uint8_t> bytes(numbers.size() * sizeof(double));
  std::copy_n(reinterpret_cast<const std::uint8_t*>(numbers.data()), bytes.size(), bytes.data());
  return Json::binary(std::move(bytes));
}

Matrix unpacked(const Json& json, Index rows, Index cols) {
  const Json::binary_t& bytes = json.get_binary();
  if (rows < 0 || cols < 0 ||
      static_cast<double>(bytes.size()) !=
          8.0 * static_cast<double>(rows) * static_cast<double>(cols)) {
    fail("the saved moments are damaged");
  }
  Matrix numbers(rows, cols);
  std::copy_n(bytes.data(), bytes.size(), reinterpret_cast<std::uint8_t*>(numbers.data()));
  return numbers;
}

Json labels_json(const Labels& labels) { return {labels.codes, labels.classes, labels.values}; }

Labels labels_from(const Json& json) {
  Labels labels;
  json.at(0).get_to(labels.codes);
  json.at(1).get_to(labels.classes);
  json.at(2).get_to(labels.values);
  return labels;
}

PartialFit::State state_from(const Json& json) {
  PartialFit::State state;
  const auto rows = json.at("rows").get<Index>();
  json.at("positions").get_to(state.positions);
  Index width = 0;
  for (const Json& view : json.at("views")) {
    const auto cols = view.at("cols").get<Index>();
    const auto column = [&](const char* name) -> Vector {
      return unpacked(view.at(name), cols, 1);
    };
    if (rows > 0) {
      state.rest.moments.views.push_back(
          {rows, column("mean"), column("squares"), column("least"), column("greatest")});
    }
    state.sample.views.emplace_back(unpacked(view.at("sample"), std::ssize(state.positions), cols));
    View& named = state.views.emplace_back(view.at("float32").get<bool>() ? View(MatrixF(0, cols))
                                                                          : View(Matrix(0, cols)));
    view.at("name").get_to(named.name);
    view.at("feature_names").get_to(named.feature_names);
    view.at("source_columns").get_to(named.source_columns);
    width += cols;
  }
  state.sample.labels = labels_from(json.at("labels"));
  check_shapes(state.sample);
  state.steps = steps_for(
      from_settings<CommonOptions>({{"preprocess", json.at("preprocess").get<std::string>()}})
          .preprocess,
      state.views);
  if (rows > 0) {
    ClassMeans& classes = state.rest.classes;
    state.rest.moments.products = unpacked(json.at("products"), width, width);
    classes.classes = labels_from(json.at("classes"));
    classes.counts = unpacked(json.at("counts"), classes.classes.class_count(), 1);
    classes.means = unpacked(json.at("means"), classes.counts.size(), width);
    check_shapes({.views = {classes.means}, .labels = classes.classes});
  }
  if (rows < 0 || rows + state.sample.rows() < 1) {
    fail("the saved moments are damaged");
  }
  return state;
}

}  // namespace

std::string PartialFit::to_bytes() const {
  Json json = {{"preprocess", preprocess_}, {"first_row", first_row_}};
  for (std::size_t m = 0; state_ && m < state_->views.size(); ++m) {
    const View& view = state_->views[m];
    const Moments& moments = state_->rest.moments;
    const ColumnStats stats = moments.count() > 0 ? moments.views[m] : ColumnStats();
    json["views"].push_back({{"name", view.name},
                             {"feature_names", view.feature_names},
                             {"source_columns", view.source_columns},
                             {"cols", view.cols()},
                             {"float32", view.is_float32()},
                             {"sample", packed(state_->sample.views[m].to_dense())},
                             {"mean", packed(stats.mean)},
                             {"squares", packed(stats.squares)},
                             {"least", packed(stats.least)},
                             {"greatest", packed(stats.greatest)}});
  }
  if (state_) {
    const RowSums& rest = state_->rest;
    json.update({{"rows", rest.moments.count()},
                 {"products", packed(rest.moments.products)},
                 {"classes", labels_json(rest.classes.classes)},
                 {"counts", packed(rest.classes.counts)},
                 {"means", packed(rest.classes.means)},
                 {"positions", state_->positions},
                 {"labels", labels_json(state_->sample.labels)}});
  }
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

PartialFit PartialFit::from_bytes(std::string_view bytes) {
  PartialFit result;
  try {
    const Json json = Json::from_cbor(bytes);
    result =
        PartialFit(json.at("preprocess").get<std::string>(), json.at("first_row").get<Index>());
    if (json.contains("views")) {
      result.state_ = std::make_shared<const State>(state_from(json));
    }
  } catch (const Json::exception& error) {
    fail("the saved moments are damaged: {}", error.what());
  }
  return result;
}

}  // namespace viewfold
