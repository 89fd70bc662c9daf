#include <algorithm>
#include <atomic>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/presence.hpp"
#include "linalg/large.hpp"
#include "linalg/products.hpp"
#include "model/embed.hpp"
#include "model/factors.hpp"

namespace viewfold {
namespace {

constexpr Index kRowsPerTask = 1024;

/// Where the embedding of one view goes.
struct Destination {
  std::size_t view;
  Matrix* matrix;
  Index first_column = 0;
  bool adds = false;
};

Index rows_of(const Views& matched) {
  return std::find_if(matched.begin(), matched.end(),
                      [](const View& view) { return !view.absent(); })
      ->rows();
}

Matrix allocate(Index rows, Index cols) {
  require_memory(8.0 * static_cast<double>(rows) * static_cast<double>(cols), "the embedding");
  return large_matrix(rows, cols);
}

/// Returns whether the embedding is finite.
bool embed_all(const Model& model, const Views& matched,
               const std::vector<Destination>& destinations, bool fill) {
  std::vector<Embedder> embedders;
  for (const Destination& to : destinations) {
    const ViewModel& view = model.views[to.view];
    embedders.emplace_back(model, to.view, rows_for(view, matched[to.view], fill));
  }
  std::atomic<bool> finite = true;
  Stage stage("transform", rows_of(matched));
  parallel_ranges(rows_of(matched), kRowsPerTask, [&](Range rows) {
    for (std::size_t index = 0; finite && index < destinations.size(); ++index) {
      const Destination& to = destinations[index];
      auto out = to.matrix->block(rows.first, to.first_column, rows.count,
                                  model.views[to.view].component_count());
      if (to.adds) {
        out += embedders[index].embed(rows);
      } else {
        embedders[index].embed(rows, out);
      }
      if (!std::isfinite(out.sum())) {
        finite = false;
      }
    }
    stage.advance(rows.count);
  });
  return finite;
}

void finish_fused(const Model& model, Matrix& fused) {
  if (model.unit_rows == UnitRows::fused) {
    normalise_rows<double>(fused, model.zero_length);
  }
}

}  // namespace

Matrix Model::transform(const Views& data, const Control& control) const {
  const RunScope scope(control);
  const Views matched = match(data);
  Matrix fused;
  if (has_joint_factors(*this)) {
    fused = posterior_factors(views, matched);
    finish_fused(*this, fused);
    return fused;
  }
  std::vector<Destination> destinations;
  Index width = 0;
  for (std::size_t view = 0; view < views.size(); ++view) {
    if (!matched[view].absent()) {
      const Index first = fusion == Fusion::concat ? width : 0;
      destinations.push_back({view, &fused, first, first < width});
      width = first + views[view].component_count();
    }
  }
  fused = allocate(rows_of(matched), width);
  filling_if_needed(*this, matched, [&](bool fill) {
    if (fill && presence_of(matched).size() > 0) {
      fused = fuse(transform_views(matched));
      return true;
    }
    const bool finite = embed_all(*this, matched, destinations, fill);
    finish_fused(*this, fused);
    return finite;
  });
  return fused;
}

std::vector<Matrix> Model::transform_views(const Views& data, const Control& control) const {
  const RunScope scope(control);
  const Views matched = match(data);
  std::vector<Matrix> embeddings(views.size());
  std::vector<Destination> destinations;
  for (std::size_t view = 0; view < views.size(); ++view) {
    if (!matched[view].absent()) {
      embeddings[view] = allocate(rows_of(matched), views[view].component_count());
      destinations.push_back({view, &embeddings[view]});
    }
  }
  Matrix presence;
  filling_if_needed(*this, matched, [&](bool fill) {
    presence = fill ? presence_of(matched) : Matrix();
    return embed_all(*this, matched, destinations, fill);
  });
  for (Index m = 0; m < presence.cols(); ++m) {
    set_absent(embeddings[m], presence, m, std::nan(""));
  }
  return embeddings;
}

Matrix Model::fuse(const std::vector<Matrix>& embeddings) const {
  Matrix fused;
  for (const Matrix& embedding : embeddings) {
    if (embedding.cols() == 0) {
      continue;
    }
    if (fused.cols() == 0) {
      fused = embedding;
    } else if (embedding.rows() != fused.rows() ||
               (fusion == Fusion::sum && embedding.cols() != fused.cols())) {
      fail("embeddings of {} x {} and {} x {} cannot be fused", fused.rows(), fused.cols(),
           embedding.rows(), embedding.cols());
    } else if (fusion == Fusion::sum) {
      fused += embedding;
    } else {
      Matrix wider(fused.rows(), fused.cols() + embedding.cols());
      wider << fused, embedding;
      fused = std::move(wider);
    }
  }
  if (presence_of(embeddings).size() > 0) {
    std::vector<Matrix> whole = embeddings;
    fill_absent(*this, whole);
    return fuse(whole);
  }
  finish_fused(*this, fused);
  return fused;
}

}  // namespace viewfold
