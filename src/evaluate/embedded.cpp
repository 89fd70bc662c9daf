#include "evaluate/embedded.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "evaluate/usage.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

Embedding embed(const Model& model, const Views& rows) {
  Embedding result{.views = model.transform_views(rows)};
  result.fused = model.fuse(result.views);
  return result;
}

Matrix squared_distances_between(const Matrix& a, const Matrix& b) {
  Matrix distances = -2 * product_nt(a, b);
  distances.colwise() += a.rowwise().squaredNorm();
  distances.rowwise() += b.rowwise().squaredNorm().transpose();
  return distances;
}

bool same_widths(const std::vector<Matrix>& views) {
  return std::all_of(views.begin(), views.end(),
                     [&](const Matrix& view) { return view.cols() == views.front().cols(); });
}

void check_matrix(const Matrix& matrix, Index rows, std::string_view side) {
  if (matrix.rows() != rows || matrix.cols() == 0) {
    fail("the embedding of the {} {} rows is {} x {}", rows, side, matrix.rows(), matrix.cols());
  }
  if (!std::isfinite(matrix.squaredNorm())) {
    fail("the embedding of the {} rows holds NaN or infinity", side);
  }
}

/// Checks one side of a user's embedding, and fuses it if they did not.
void complete(Embedding& embedding, Index rows, std::size_t view_count, std::string_view side) {
  if (!embedding.views.empty() && embedding.views.size() != view_count) {
    fail("there are {} views but {} embeddings of them", view_count, embedding.views.size());
  }
  for (const Matrix& view : embedding.views) {
    check_matrix(view, rows, side);
  }
  if (embedding.fused.size() == 0 && !embedding.views.empty()) {
    if (!same_widths(embedding.views)) {
      fail("embeddings of different widths cannot be summed; return a fused one too");
    }
    embedding.fused = Matrix::Zero(rows, embedding.views.front().cols());
    for (const Matrix& view : embedding.views) {
      embedding.fused += view;
    }
  }
  check_matrix(embedding.fused, rows, side);
}

std::vector<Index> widths_of(const Embedding& embedding) {
  std::vector<Index> widths{embedding.fused.cols()};
  for (const Matrix& view : embedding.views) {
    widths.push_back(view.cols());
  }
  return widths;
}

}  // namespace

Embedded::Embedded(Model model, const Views& train, const Views& test, bool with_train)
    : model_(std::make_shared<const Model>(std::move(model))),
      aligned_(!method_info(model_->method).yardstick) {
  if (raw_is_better_left_implicit(*model_, train, test)) {
    implicit_train_ = train;
    implicit_test_ = test;
    return;
  }
  rows_.test = embed(*model_, test);
  if (with_train) {
    rows_.train = embed(*model_, train);
  }
  if (model_->method != kRaw) {
    width_ = rows_.test.views.front().cols();
  }
}

Embedded::Embedded(SplitEmbedding embedding, const Split& split, std::size_t view_count)
    : rows_(std::move(embedding)) {
  complete(rows_.train, std::ssize(split.train), view_count, "training");
  complete(rows_.test, std::ssize(split.test), view_count, "test");
  if (widths_of(rows_.train) != widths_of(rows_.test)) {
    fail("the training and the test rows were embedded in different widths");
  }
  const Embedding& test = rows_.test;
  aligned_ = test.views.size() > 1 && same_widths(test.views);
  if (test.views.empty() || (aligned_ && test.fused.cols() == test.views.front().cols())) {
    width_ = test.fused.cols();
  }
}

NeighbourSets Embedded::neighbours(Index k, bool per_view) const {
  if (!implicit_test_.empty()) {
    return raw_neighbours(*model_, implicit_test_, implicit_train_, k, per_view);
  }
  NeighbourSets result{.fused = nearest(rows_.test.fused, rows_.train.fused, k)};
  for (std::size_t view = 0; per_view && view < rows_.test.views.size(); ++view) {
    result.views.push_back(nearest(rows_.test.views[view], rows_.train.views[view], k));
  }
  return result;
}

Matrix Embedded::squared_distances() const {
  if (implicit_test_.empty()) {
    return squared_distances_between(rows_.test.fused, rows_.train.fused);
  }
  const Neighbours all = neighbours(implicit_train_.front().rows(), false).fused;
  Matrix distances(all.rows(), all.cols);
  for (Index at = 0; at < distances.size(); ++at) {
    distances(at / all.cols, all.columns[at]) = all.values[at];
  }
  return distances;
}

Matrix Embedded::test_points(std::span<const Index> rows) const {
  if (!implicit_test_.empty()) {
    return raw_coordinates(*model_, take_rows(implicit_test_, rows));
  }
  Matrix points(std::ssize(rows), rows_.test.fused.cols());
  for (Index at = 0; at < points.rows(); ++at) {
    points.row(at) = rows_.test.fused.row(rows[at]);
  }
  return points;
}

std::span<const Matrix> Embedded::aligned_views() const {
  return aligned_ ? std::span(rows_.test.views) : std::span<const Matrix>();
}

Embedding Embedded::leading(const Embedding& side, Index components) const {
  Embedding result;
  if (side.fused.size() == 0) {
    return result;
  }
  for (const Matrix& view : side.views) {
    result.views.emplace_back(view.leftCols(std::min(components, view.cols())));
    if (model_ && model_->unit_rows == UnitRows::views) {
      for (auto row : result.views.back().rowwise()) {
        row.normalize();
      }
    }
  }
  result.fused = model_ ? model_->fuse(result.views) : Matrix(side.fused.leftCols(components));
  return result;
}

Embedded Embedded::leading(Index components) const {
  Embedded result;
  result.rows_ = {.train = leading(rows_.train, components),
                  .test = leading(rows_.test, components)};
  result.aligned_ = aligned_;
  return result;
}

}  // namespace viewfold
