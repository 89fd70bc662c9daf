#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "data/dense.hpp"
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

PartialFit::State state_from(const Json& json) {
  PartialFit::State state;
  const auto rows = json.at("rows").get<Index>();
  Index width = 0;
  for (const Json& view : json.at("views")) {
    const auto cols = view.at("cols").get<Index>();
    const auto column = [&](const char* name) -> Vector {
      return unpacked(view.at(name), cols, 1);
    };
    state.moments.views.push_back(
        {rows, column("mean"), column("squares"), column("least"), column("greatest")});
    View& named = state.views.emplace_back(view.at("float32").get<bool>() ? View(MatrixF(0, cols))
                                                                          : View(Matrix(0, cols)));
    view.at("name").get_to(named.name);
    view.at("feature_names").get_to(named.feature_names);
    view.at("source_columns").get_to(named.source_columns);
    width += cols;
  }
  state.moments.products = unpacked(json.at("products"), width, width);
  Labels& classes = state.classes.classes;
  json.at("classes").get_to(classes.classes);
  json.at("values").get_to(classes.values);
  const std::vector<Index> codes = index_run(0, classes.class_count());
  classes.codes.assign(codes.begin(), codes.end());
  state.classes.counts = unpacked(json.at("counts"), classes.size(), 1);
  state.classes.means = unpacked(json.at("means"), classes.size(), width);
  if (rows < 1 || width < 1 || (classes.numeric() && classes.values.size() != codes.size())) {
    fail("the saved moments are damaged");
  }
  return state;
}

}  // namespace

std::string PartialFit::to_bytes() const {
  if (!state_) {
    return {};
  }
  const ClassMeans& classes = state_->classes;
  Json json = {{"rows", rows()},
               {"products", packed(state_->moments.products)},
               {"classes", classes.classes.classes},
               {"values", classes.classes.values},
               {"counts", packed(classes.counts)},
               {"means", packed(classes.means)}};
  for (std::size_t m = 0; m < state_->views.size(); ++m) {
    const View& view = state_->views[m];
    const ColumnStats& stats = state_->moments.views[m];
    json["views"].push_back({{"name", view.name},
                             {"feature_names", view.feature_names},
                             {"source_columns", view.source_columns},
                             {"cols", view.cols()},
                             {"float32", view.is_float32()},
                             {"mean", packed(stats.mean)},
                             {"squares", packed(stats.squares)},
                             {"least", packed(stats.least)},
                             {"greatest", packed(stats.greatest)}});
  }
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

PartialFit PartialFit::from_bytes(std::string_view bytes) {
  PartialFit result;
  try {
    if (!bytes.empty()) {
      result.state_ = std::make_shared<const State>(state_from(Json::from_cbor(bytes)));
    }
  } catch (const Json::exception& error) {
    fail("the saved moments are damaged: {}", error.what());
  }
  return result;
}

}  // namespace viewfold
