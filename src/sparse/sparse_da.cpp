// Sparse generalised CCA with the standardised class indicators as a last block. After each
// component, a view loses its own scores, and the labels the mean of what the views' explain.
#include <algorithm>

#include "base/fail.hpp"
#include "linalg/factor.hpp"
#include "sparse/shared.hpp"
#include "viewfold/methods/sparse.hpp"

namespace viewfold {
namespace {

/// Centred columns of length 1: one per class, or the number itself.
Matrix label_block(const TrainingSet& data) {
  const Labels& labels = data.labels();
  const bool numbers = data.supervision.numbers;
  const Index width = numbers ? 1 : labels.class_count();
  require_memory(3 * 8 * static_cast<double>(data.rows()) * static_cast<double>(width),
                 fmt::format("the indicators of {} classes", width));
  Matrix block = Matrix::Zero(data.rows(), width);
  for (Index row = 0; row < block.rows(); ++row) {
    block(row, numbers ? 0 : labels.codes[row]) = numbers ? labels.value_of(row) : 1;
  }
  block.rowwise() -= column_sums<double>(block) / static_cast<double>(block.rows());
  block.colwise().normalize();
  return block;
}

Columns as_columns(const Matrix& block) {
  return {ScaledView(View(block)), block.colwise().squaredNorm().transpose()};
}

/// The contrast of the labels that the views, with all their columns, covary with most.
std::optional<SparseComponent> label_start(const SparseProblem& problem, const Matrix& labels) {
  constexpr double kNullCovariance = 1e-18;  // squared, between columns of length 1
  const Index views = std::ssize(problem.blocks) - 1;
  Matrix squares = Matrix::Zero(labels.cols(), labels.cols());
  for (Index m = 0; m < views; ++m) {
    const SparseBlock& block = problem.blocks[m];
    Matrix own(labels.rows(), labels.cols());
    for (Index col = 0; col < own.cols(); ++col) {
      own.col(col) = problem.links(m, views) * deflated(block, labels.col(col));
    }
    const ScaledView& rows = block.columns->view();
    squares += gram(rows.back_projection(rows.all_rows(), own));
  }
  const Eigenpairs leading = leading_eigenpairs(std::move(squares), 1);
  if (leading.values(0) <= kNullCovariance) {
    return std::nullopt;
  }
  SparseComponent start{.scores = std::vector<Vector>(views, Vector::Zero(labels.rows()))};
  start.scores.emplace_back(product(labels, leading.vectors));
  return start;
}

Solution fit_sparse_da(TrainingSet& data, const SparseDaOptions& options) {
  constexpr Index kMostUnasked = 40;
  const Index views = std::ssize(data.views());
  Vector gains = Vector::Ones(views + 1);
  gains.head(views) = view_gains(data);
  SparseProblem problem{
      .links = gains.asDiagonal() * design_matrix(options.design, views, true) * gains.asDiagonal(),
      .limits = {options.max_iter, options.tol}};
  for (const Columns& block : view_columns(data)) {
    problem.blocks.push_back({.columns = &block});
  }
  Matrix labels = label_block(data);
  Columns label_columns = as_columns(labels);
  problem.blocks.push_back({.columns = &label_columns, .keep = labels.cols()});

  const auto deflate = [&](const SparseComponent& found) {
    Matrix directions(data.rows(), views);
    for (Index m = 0; m < views; ++m) {
      SparseBlock& block = problem.blocks[m];
      // A second projection keeps the directions orthogonal where little of the view is left.
      directions.col(m) = block.removed.emplace_back(deflated(block, found.scores[m]).normalized());
    }
    labels -= product(directions, product_tn(directions, labels)) / static_cast<double>(views);
    label_columns = as_columns(labels);
  };
  return extract_components(data, problem, FeatureCounts(options.n_features, data.view_count()),
                            {.asked = options.n_components,
                             .preferred = std::clamp<Index>(labels.cols() - 1, 2, kMostUnasked),
                             .bound = falling_widths(data).front(),
                             .reason = "the width of the widest view"},
                            {[&](Index /*k*/) { return label_start(problem, labels); }, deflate});
}

}  // namespace

void SparseDaOptions::declare(OptionTable& table) {
  add_components(table, n_components,
                 "as many as n_features lists, or else classes - 1 within 2 to 40");
  table.grid({5, 3, 2, 1});
  add_sparse_options(table, n_features, design,
                     "How much each pair of views counts, where a view and the labels count 1. A "
                     "table may have a last row and column for the labels.",
                     max_iter, tol);
}

Method SparseDaOptions::method() {
  return as_sparse_method(make_method(
      fit_sparse_da,
      {.class_name = "SparseDA",
       .summary = "Sparse discriminant analysis of several views, as in DIABLO: a few columns of "
                  "each that follow the labels and each other.",
       .needs_labels = true,
       .predicts_numbers = true,
       .source = "Tenenhaus et al. 2014; Singh et al. 2019"}));
}

}  // namespace viewfold
