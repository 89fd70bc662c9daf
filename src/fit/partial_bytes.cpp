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

Json sums_json(const RowSums& sums) {
  Json json = {{"rows", sums.moments.count()},
               {"has_holes", sums.has_holes},
               {"products", packed(sums.moments.products)},
               {"classes", labels_json(sums.classes.classes)},
               {"counts", packed(sums.classes.counts)},
               {"means", packed(sums.classes.means)}};
  for (const ColumnStats& view : sums.moments.views) {
    json["views"].push_back(
        {packed(view.mean), packed(view.squares), packed(view.least), packed(view.greatest)});
  }
  return json;
}

RowSums sums_from(const Json& json, const Views& views) {
  const auto rows = json.at("rows").get<Index>();
  if (rows <= 0) {
    return {};
  }
  RowSums sums;
  json.at("has_holes").get_to(sums.has_holes);
  Index width = 0;
  for (std::size_t m = 0; m < views.size() + (sums.has_holes ? 1 : 0); ++m) {
    const Index cols = m < views.size() ? views[m].cols() : width + std::ssize(views);
    const auto column = [&](std::size_t at) -> Vector {
      return unpacked(json.at("views").at(m).at(at), cols, 1);
    };
    sums.moments.views.push_back({rows, column(0), column(1), column(2), column(3)});
    width += cols;
  }
  ClassMeans& classes = sums.classes;
  sums.moments.products = unpacked(json.at("products"), width, width);
  classes.classes = labels_from(json.at("classes"));
  classes.counts = unpacked(json.at("counts"), classes.classes.class_count(), 1);
  classes.means = unpacked(json.at("means"), classes.counts.size(), width);
  check_shapes({.views = {classes.means}, .labels = classes.classes});
  return sums;
}

PartialFit::State state_from(const Json& json) {
  PartialFit::State state;
  json.at("positions").get_to(state.positions);
  json.at("empty_rows").get_to(state.empty_rows);
  for (const Json& view : json.at("views")) {
    const auto cols = view.at("cols").get<Index>();
    state.sample.views.emplace_back(unpacked(view.at("sample"), std::ssize(state.positions), cols));
    View& named = state.views.emplace_back(view.at("float32").get<bool>() ? View(MatrixF(0, cols))
                                                                          : View(Matrix(0, cols)));
    view.at("name").get_to(named.name);
    view.at("feature_names").get_to(named.feature_names);
    view.at("source_columns").get_to(named.source_columns);
  }
  state.sample.labels = labels_from(json.at("labels"));
  check_shapes(state.sample);
  state.steps = steps_for(
      from_settings<CommonOptions>({{"preprocess", json.at("preprocess").get<std::string>()}})
          .preprocess,
      state.views);
  state.rest = sums_from(json.at("rest"), state.views);
  state.unlabelled = sums_from(json.at("unlabelled"), state.views);
  return state;
}

}  // namespace

std::string PartialFit::to_bytes() const {
  Json json = {{"preprocess", preprocess_}, {"first_row", first_row_}};
  for (std::size_t m = 0; state_ && m < state_->views.size(); ++m) {
    const View& view = state_->views[m];
    json["views"].push_back({{"name", view.name},
                             {"feature_names", view.feature_names},
                             {"source_columns", view.source_columns},
                             {"cols", view.cols()},
                             {"float32", view.is_float32()},
                             {"sample", packed(state_->sample.views[m].to_dense())}});
  }
  if (state_) {
    json.update({{"rest", sums_json(state_->rest)},
                 {"unlabelled", sums_json(state_->unlabelled)},
                 {"empty_rows", state_->empty_rows},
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
