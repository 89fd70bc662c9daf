#include <algorithm>

#include "base/parallel.hpp"
#include "viewfold/error.hpp"
#include "viewfold/io.hpp"

namespace viewfold::io {
namespace {

std::vector<Matrix> embed_rows(const Model& model, const Views& views, Range rows, bool per_view) {
  Views block;
  for (const View& view : views) {
    block.push_back(view.row_range(rows.first, rows.count));
  }
  try {
    if (!per_view) {
      std::vector<Matrix> fused(1);
      fused.front() = model.transform(block);
      return fused;
    }
    std::vector<Matrix> parts = model.transform_views(block);
    std::erase_if(parts, [](const Matrix& part) { return part.cols() == 0; });
    return parts;
  } catch (const InputError&) {
    // That message would count rows from the start of the block.
    for (const View& view : views) {
      require_finite(view, view.name);
    }
    throw;
  }
}

}  // namespace

std::vector<std::filesystem::path> write_embedding(const std::filesystem::path& path,
                                                   const Model& model, const Loaded& data,
                                                   bool per_view, const Control& control) {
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
    parts = {{.cols = width}};
  }
  EmbeddingWriter writer(path, data.rows(), parts, data.sample_names);
  for (const std::filesystem::path& own : writer.paths()) {
    protect_inputs(own, data.files);  // an .npy output has others beside it
  }
  Stage stage("transform", data.rows());
  const Index block = std::max<Index>(1, kNumbersPerBlock / width);
  for (Index first = 0; first < data.rows(); first += block) {
    const Range rows{first, std::min(block, data.rows() - first)};
    writer.append(embed_rows(model, matched, rows, per_view));
    stage.advance(rows.count);
  }
  if (control.cancelled && control.cancelled()) {
    throw Interrupted();
  }
  return writer.finish();
}

}  // namespace viewfold::io
