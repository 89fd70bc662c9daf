#include "training/subspace.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "data/preprocess.hpp"
#include "linalg/conjugate_gradients.hpp"
#include "linalg/large.hpp"
#include "training/estimates.hpp"
#include "training/principal_axes.hpp"

namespace viewfold {
namespace {

/// Cholesky QR, or Householder's where the columns are too nearly dependent for that.
void orthonormalise(Matrix& tall) {
  constexpr double kLeastPivot = 1e-10;
  const Matrix products = gram(tall);
  const std::optional<Matrix> lower = cholesky(products);
  if (lower &&
      lower->diagonal().cwiseAbs2().cwiseQuotient(products.diagonal()).minCoeff() > kLeastPivot) {
    solve_right(*lower, Op::transpose, tall);
  } else {
    tall = orthonormal_columns(std::move(tall));
  }
}

/// The view's ridge regression on its classes; nothing if that is unwanted or would be too wide.
Matrix class_directions(TrainingSet& data, std::size_t m) {
  const Index classes = data.labels().class_count();
  if (!data.scaling().guided || classes > kSubspaceAxes) {
    return Matrix::Zero(data.view(m).cols(), 0);
  }
  const auto features = static_cast<double>(data.feature_count(m));
  const double shrinkage = shrinkage_for_large(static_cast<double>(data.rows()), features);
  return ridge_directions(data, {static_cast<Index>(m), 1},
                          data.class_counts().cwiseSqrt().cwiseInverse().asDiagonal() *
                              data.class_sums(m, data.view(m)),
                          1 - shrinkage, shrinkage * data.column_squares(m).sum() / features);
}

}  // namespace

bool is_large(const View& view, Index width, Index largest_exact) {
  const Index side = std::min(view.rows(), view.cols());
  return view.is_sparse() && side > std::max(largest_exact, 8 * width) &&
         side * side > width * view.rows();
}

Scale scale_for_large(const View& view, const ColumnStats& stats) {
  constexpr double kMixedRatio = 100;
  const Vector counts = nonzero_counts(view);
  const Vector squares =
      stats.squares + (static_cast<double>(stats.count) * stats.mean.cwiseAbs2());
  std::vector<double> sizes;
  for (Index col = 0; col < counts.size(); ++col) {
    if (counts(col) > 0) {
      sizes.push_back(std::sqrt(squares(col) / counts(col)));
    }
  }
  std::ranges::sort(sizes);
  return !sizes.empty() && sizes.back() > kMixedRatio * sizes[sizes.size() / 2] ? Scale::feature
                                                                                : Scale::view;
}

Sketch Sketch::of(const Concatenation& all, const Options& options) {
  constexpr double kSettled = 1e-3;  // the mean relative gain of a pass
  const Index widest = std::ranges::max(all.columns(), {}, &Range::count).count;
  require_memory(8.0 * static_cast<double>((4 * all.rows() * options.width) +
                                           (2 * Concatenation::kPanel * (widest + all.rows()))),
                 fmt::format("finding {} principal axes of {} rows", options.width, all.rows()),
                 "use fewer rows, or set pca lower");
  // Starting from random scores, not random weights, keeps the columns' order out of the result.
  Sketch sketch{.rows = random_start(all.rows(), options.width),

                .resolution = all.is_single() ? 1e-6 : 1e-13};
  Stage stage("principal axes", 0);
  Vector before = Vector::Zero(options.watched);
  for (Index pass = 1;; ++pass) {
    sketch.images = all.kernel_times(sketch.rows);
    stage.advance();
    if (pass == options.most_passes) {
      return sketch;
    }
    double shift = 0;
    if (pass > 1) {
      const Vector ritz = all_eigenpairs(product_tn(sketch.rows, sketch.images)).values;
      const Vector now = ritz.head(options.watched).cwiseMax(sketch.resolution * ritz(0));
      if (options.watched > 0 && before.cwiseQuotient(now).mean() > 1 - kSettled) {
        return sketch;
      }
      before = now;
      // The unwanted spectrum then lies evenly about zero, which doubles the rate of convergence.
      shift = ritz.minCoeff() / 2;
    }
    sketch.rows = sketch.images - (shift * sketch.rows);
    orthonormalise(sketch.rows);
  }
}

Matrix whitener(Matrix symmetric, double resolution) {
  const Eigenpairs pairs = all_eigenpairs(std::move(symmetric));
  const Index rank = (pairs.values.array() > resolution * pairs.values(0)).count();
  return pairs.vectors.leftCols(rank) *
         pairs.values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal();
}

double shrinkage_for_large(double rows, double features) {
  return features / (features + (10 * rows));
}

Matrix ridge_directions(TrainingSet& data, Range chosen, const Matrix& between, double keep,
                        double ridge, double tolerance) {
  require_regression(between.rows(), between.cols(), data.rows());
  std::vector<ScaledView> views;
  Vector diagonal(between.cols());
  Index first = 0;
  for (Index m = chosen.first; m < chosen.end(); ++m) {
    views.push_back(data.view(m));
    diagonal.segment(first, views.back().cols()) = data.column_squares(m);
    first += views.back().cols();
  }
  // Jacobi's preconditioner: most of the spread of the spectrum is in how often a column is used.
  const Vector inverses = (diagonal.array() > 0).select(1 / ((keep * diagonal.array()) + ridge), 0);
  const Concatenation all(std::move(views), suits_float32(data));
  return conjugate_gradients(
      {.apply =
           [&](ConstBlock weights) {
             Matrix image = all.back_project(all.project(weights));
             image = (keep * image) + (ridge * weights);
             return image;
           },
       .precondition = [&](ConstBlock block) { return evaluated(inverses.asDiagonal() * block); },
       .right = between.transpose()},
      tolerance);
}

Subspace::Subspace(TrainingSet& data, std::size_t m, Matrix& coordinates)
    : view_(data.view(m)), directions_(class_directions(data, m)) {
  constexpr Index kPasses = 3;
  Sketch sketch = Sketch::of(Concatenation({view_}, suits_float32(data)),
                             {.width = data.scaling().subspace, .most_passes = kPasses});
  rows_ = std::move(sketch.rows);
  mix_ = whitener(product_tn(rows_, sketch.images), sketch.resolution);
  coordinates = product(sketch.images, mix_);
  if (directions_.size() == 0 || directions_.isZero(0)) {
    directions_.resize(view_.cols(), 0);
    return;
  }
  // Gram-Schmidt adds the part of the directions that lies outside the axes.
  constexpr double kLeastOutside = 1e-4;
  directions_ = product(directions_, whitener(gram(directions_), 1e-10));
  const Matrix scores = view_.project(directions_);
  const Matrix along = product_tn(mix_, product_tn(rows_, scores));
  const Eigenpairs inside = all_eigenpairs(gram(along));
  const Index added = (inside.values.array() < 1 - kLeastOutside).count();
  const Matrix own = inside.vectors.rightCols(added) *
                     (1 - inside.values.tail(added).array()).rsqrt().matrix().asDiagonal();
  const Matrix overlap = product(along, own);
  const Matrix outside = product(scores, own) - product(coordinates, overlap);
  coordinates.conservativeResize(Eigen::NoChange, mix_.cols() + added);
  coordinates.rightCols(added) = outside;
  Matrix mix = Matrix::Zero(mix_.rows() + own.rows(), coordinates.cols());
  mix.topLeftCorner(mix_.rows(), mix_.cols()) = mix_;
  mix.topRightCorner(mix_.rows(), added) = -product(mix_, overlap);
  mix.bottomRightCorner(own.rows(), added) = own;
  mix_ = std::move(mix);
}

Matrix Subspace::expand(ConstBlock weights) const {
  const Matrix mixed = product(mix_, weights);
  Matrix result =
      view_.back_projection(view_.all_rows(), product(rows_, mixed.topRows(rows_.cols())));
  if (directions_.size() > 0) {
    multiply<double>(directions_, Op::plain, mixed.bottomRows(directions_.cols()), Op::plain,
                     result, 1, 1);
  }
  return result;
}

}  // namespace viewfold
