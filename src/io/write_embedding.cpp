#include <algorithm>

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

}  // namespace

std::vector<std::filesystem::path> write_embedding(const std::filesystem::path& path,
                                                   const Model& model, const Loaded& data,
                                                   bool per_view, const Control& control,
                                                   const std::string& target) {
  constexpr Index kNumbersPerBlock = Index{1} << 21;
  const RunScope scope(control);
  const Views matched = model.match(data.views);
  std::vector<EmbeddingWriter::Part> parts;
  Index width = 0;
  for (std::size_t m = 0; m < matched.size(); ++m) {
    if (!matched[m].absent()) {
      parts.push_back({model.views[m].name, model.views[m].component_count()});
      width = parts.back().cols + (per_view || model.fusion == Fusion::concat ? width : 0);
    }
  }
  if (!per_view) {
    width = target.empty() ? width : view_named(model, target).feature_count();
    parts = {{.cols = width}};
  }
  for (EmbeddingWriter::Part& part : parts) {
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
    writer.append(on_row_block(matched, rows, [&](const Views& own) {
      return embed_block(model, own, per_view, target);
    }));
    stage.advance(rows.count);
  }
  if (control.cancelled && control.cancelled()) {
    throw Interrupted();
  }
  return writer.finish();
}

}  // namespace viewfold::io
