#include <algorithm>
#include <set>

#include "base/parallel.hpp"
#include "model/row_block.hpp"
#include "retrieval/aligned_rows.hpp"
#include "viewfold/error.hpp"
#include "viewfold/io.hpp"

namespace viewfold::io {
namespace {

std::vector<Matrix> embed_block(const Model& model, const Views& block, bool per_view,
                                const std::string& target) {
  if (!per_view) {
    std::vector<Matrix> one(1);
    one.front() = target.empty() ? model.transform(block) : predict_view(model, block, target);
    return one;
  }
  std::vector<Matrix> parts = model.transform_views(block);
  std::erase_if(parts, [](const Matrix& part) { return part.cols() == 0; });
  return parts;
}

std::vector<std::filesystem::path> write_blocks(
    const std::filesystem::path& path, const Loaded& data, const Views& matched,
    std::vector<EmbeddingWriter::Part> parts, const Control& control,
    const std::function<std::vector<Matrix>(const Views&)>& apply) {
  constexpr Index kNumbersPerBlock = Index{1} << 21;
  Index width = 0;
  for (EmbeddingWriter::Part& part : parts) {
    width += part.cols;
    part.float32 = std::ranges::all_of(
        matched, [](const View& view) { return view.absent() || view.is_float32(); });
  }
  EmbeddingWriter writer(path, data.rows(), parts, data.sample_names);
  for (const std::filesystem::path& own : writer.paths()) {
    protect_inputs(own, data.files);  // an .npy output has others beside it
  }
  Stage stage("transform", data.rows());
  const Index block = std::max<Index>(1, kNumbersPerBlock / width);
  for (Index first = 0; first < data.rows(); first += block) {
    const Range rows{first, std::min(block, data.rows() - first)};
    writer.append(on_row_block(matched, rows, apply));
    stage.advance(rows.count);
  }
  if (control.cancelled && control.cancelled()) {
    throw Interrupted();
  }
  return writer.finish();
}

}  // namespace

std::vector<std::filesystem::path> write_embedding(const std::filesystem::path& path,
                                                   const Model& model, const Loaded& data,
                                                   bool per_view, const Control& control,
                                                   const std::string& target) {
  const RunScope scope(control);
  const Views matched = model.match(with_covariates(data.views, data.covariates));
  std::vector<EmbeddingWriter::Part> parts;
  Index width = 0;
  for (std::size_t m = 0; m < matched.size(); ++m) {
    if (!matched[m].absent()) {
      parts.push_back({model.views[m].name, model.views[m].component_count()});
      width = parts.back().cols + (per_view || model.fusion == Fusion::concat ? width : 0);
    }
  }
  if (!per_view && target.empty()) {
    parts = {{.cols = width}};
  } else if (!per_view) {
    const ViewModel& view = view_named(model, target);
    std::string key = "viewfold_predicted_" + view.name;
    std::ranges::replace(key, '/', '_');
    parts = {{.cols = view.feature_count(), .headings = view.feature_names, .key = key}};
  }
  return write_blocks(path, data, matched, std::move(parts), control,
                      [&](const Views& own) { return embed_block(model, own, per_view, target); });
}

std::vector<std::filesystem::path> write_imputed(const std::filesystem::path& path,
                                                 const Model& model, const Loaded& data,
                                                 const Control& control) {
  const RunScope scope(control);
  std::vector<EmbeddingWriter::Part> parts;
  std::multiset<std::string_view> names;
  for (const ViewModel& view : model.views) {
    parts.push_back({.name = view.name,
                     .cols = view.feature_count(),
                     .headings = view.feature_names,
                     .key = "viewfold_imputed"});
    names.insert(view.feature_names.begin(), view.feature_names.end());
  }
  for (EmbeddingWriter::Part& part : parts) {
    for (std::string& heading : part.headings) {
      if (names.count(heading) > 1) {
        heading.insert(0, part.name + '_');
      }
    }
  }
  return write_blocks(path, data, model.match(with_covariates(data.views, data.covariates)),
                      std::move(parts), control,
                      [&](const Views& own) { return model.impute(own); });
}

}  // namespace viewfold::io
