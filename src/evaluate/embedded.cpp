#include "evaluate/embedded.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "data/preprocess.hpp"
#include "evaluate/usage.hpp"
#include "fit/describe.hpp"
#include "fit/fitter.hpp"
#include "heads/linear_head.hpp"
#include "linalg/products.hpp"
#include "model/embed.hpp"
#include "model/factors.hpp"
#include "model/head.hpp"
#include "training/target.hpp"

namespace viewfold {
namespace {

Embedding embed(const Model& model, const Views& rows) {
  Embedding result{.views = model.transform_views(rows)};
  fill_absent(model, result.views);
  const bool joint = has_joint_factors(model) && !model.head.empty();  // a vote goes by the sum
  result.fused = joint ? model.transform(rows) : model.fuse(result.views);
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

Embedded::Embedded(Model model, const Dataset& train, const Views& test, bool with_train)
    : model_(std::make_shared<const Model>(std::move(model))),
      aligned_(!method_info(model_->method).yardstick) {
  const auto common = from_settings<CommonOptions>(model_->settings);
  Views kept = train.views;
  const Index most = model_->head.empty() ? common.reference_rows.value_or(0) : 0;
  if ((most > 0 && most < train.labels.size()) || train.labels.unlabelled_count() > 0) {
    voters_ = reference_sample(train.labels, most > 0 ? most : train.labels.size(), common.seed);
    kept = take_rows(kept, voters_);
  }
  if (raw_is_better_left_implicit(*model_, kept, test)) {
    for (std::size_t m = 0; m < test.size(); ++m) {
      implicit_train_.push_back(completed(model_->views[m].preprocessor, kept[m]));
      implicit_test_.push_back(completed(model_->views[m].preprocessor, test[m]));
    }
    return;
  }
  rows_.test = embed(*model_, test);
  // The columns of raw, and scores for classes, have no order of merit.
  if (model_->method != kRaw && !method_info(model_->method).predicts_numbers) {
    width_ = rows_.test.views.front().cols();
  }
  if (with_train) {
    rows_.train = embed(*model_, kept);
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

Predicted Embedded::predict(const Dataset& train, const Dataset& test, Predicting how) const {
  if (model_ && model_->head.empty()) {
    how.knn = how.knn.value_or(1);
  }
  if (how.knn) {
    return by_vote(voters_.empty() ? train.labels : train.labels.take_rows(voters_), how);
  }
  if (!model_ || cut_) {
    return by_new_head(voters_.empty() ? train : train.take_rows(voters_), how);
  }
  const auto from = [&](const Views& views) {
    return how.probabilities && !model_->classes().empty() ? model_->predict_proba(views)
                                                           : model_->predict(views);
  };
  Predicted found{model_->classes(), from(test.views)};
  for (std::size_t m = 0; how.per_view && m < test.views.size(); ++m) {
    Views alone(test.views.size());
    alone[m] = test.views[m];
    found.views.push_back(from(alone));
  }
  return found;
}

Predicted Embedded::by_vote(const Labels& train, const Predicting& how) const {
  const NeighbourSets sets = neighbours(std::min(how.knn.value_or(1), train.size()), how.per_view);
  Predicted found{train, vote(sets.fused, train, how.probabilities)};
  for (const Neighbours& view : sets.views) {
    found.views.push_back(vote(view, train, how.probabilities));
  }
  return found;
}

Predicted Embedded::by_new_head(const Dataset& train, const Predicting& how) const {
  auto common = from_settings<CommonOptions>(model_ ? model_->settings : Settings());
  common.target = how.numbers ? Target::numbers : Target::classes;
  TrainingSet data(train.views, train.labels, {});
  supervise(data, common, train.groups, train.weights);
  Parts<Matrix> parts{rows_.train.fused};
  parts.insert(parts.end(), rows_.train.views.begin(),
               how.per_view ? rows_.train.views.end() : rows_.train.views.begin());
  // A supervised embedding of its own training rows would mislead the choice of shrinkage.
  const bool supervised = model_ && method_info(model_->method).needs_labels;
  const Head head =
      train_head(data, parts, supervised ? std::optional(model_->head.shrinkage) : std::nullopt);
  const auto from = [&](const LinearHead& own, const Matrix& test) {
    return predictions_from(head, outputs_of(own, test), how.probabilities);
  };
  Predicted found{head.classes, from(head.fused, rows_.test.fused)};
  for (std::size_t m = 0; m < head.views.size(); ++m) {
    found.views.push_back(from(head.views[m], rows_.test.views[m]));
  }
  return found;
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

Matrix Embedded::train_points() const {
  return implicit_train_.empty() ? rows_.train.fused : raw_coordinates(*model_, implicit_train_);
}

std::vector<std::int32_t> Embedded::nearest_clusters(const Clustering& train) const {
  Matrix distances;
  if (implicit_test_.empty()) {
    distances = squared_distances_between(rows_.test.fused, train.centres);
  } else {
    // A centre is nearer than its rows are on average, by their own mean distance from it.
    const Matrix own = squared_distances_between(train_points(), train.centres);
    Matrix members = Matrix::Zero(own.rows(), own.cols());
    for (Index row = 0; row < own.rows(); ++row) {
      members(row, train.cluster_of[row]) = 1;
    }
    const Eigen::Array<double, 1, Eigen::Dynamic> sizes = column_sums<double>(members);
    distances = product(squared_distances(), members);
    distances.rowwise() -= column_sums<double>(own.cwiseProduct(members));
    for (auto row : distances.rowwise()) {
      row = (sizes > 0).select(row.array() / sizes, std::numeric_limits<double>::infinity());
    }
  }
  std::vector<std::int32_t> clusters(distances.rows());
  for (Index row = 0; row < distances.rows(); ++row) {
    distances.row(row).minCoeff(&clusters[row]);
  }
  return clusters;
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
  result.model_ = model_;
  result.cut_ = true;
  result.voters_ = voters_;
  result.aligned_ = aligned_;
  return result;
}

}  // namespace viewfold
