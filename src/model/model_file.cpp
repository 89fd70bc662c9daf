#include "model/model_file.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "archive/npz.hpp"
#include "archive/text.hpp"
#include "model/model_description.hpp"

namespace viewfold {
namespace {

using archive::Array;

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
    visit_if_held(prefix + "score_correlations", view.score_correlations);
    visit_if_held(prefix + "decoder", view.decoder);
    visit_if_held(prefix + "effects", view.preprocessor.effects);
    visit_if_held(prefix + "factor_weights", view.factors.weights);
    visit_if_held(prefix + "factor_intercepts", view.factors.intercepts);
    visit_if_held(prefix + "factor_precisions", view.factors.precisions);
    visit_if_held(prefix + "factor_uncertainty", view.factors.uncertainty);
    if (position < model.head.views.size()) {
      visit(prefix + "head_weights", model.head.views[position].weights);
      visit(prefix + "head_bias", model.head.views[position].bias);
    }
  }
  visit_if_held("head_shares", model.head.shares);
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
  const Index format = read_description(file, model);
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
    return description_of(*this);
  });
  const std::vector<std::int32_t>& codes = reference_labels.codes;
  archive::NamedArrays arrays;
  arrays.emplace_back(
      archive::kModelMember,
      Array{.kind = 'S', .item_bytes = std::ssize(description), .bytes = {.data = description}});
  for_each_array(*this, kModelFormat, nullptr, [&](const std::string& name, const auto& field) {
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
