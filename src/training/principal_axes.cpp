#include "training/principal_axes.hpp"

#include "base/fail.hpp"
#include "base/random.hpp"
#include "linalg/large.hpp"
#include "training/subspace.hpp"

namespace viewfold {
namespace {

constexpr Index kLargestDirect = 3000;

Concatenation working_views(TrainingSet& data) {
  std::vector<ScaledView> views;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    views.push_back(working_view(data, m));
  }
  return Concatenation(std::move(views));
}

Eigenpairs from_gram(TrainingSet& data, Index count) {
  Eigenpairs pairs =
      leading_eigenpairs(evaluated(data.gram()), std::min(count, data.gram().rows()));
  constexpr double kFloat32Resolution = 1e-5;
  if (pairs.values.minCoeff() < kFloat32Resolution * pairs.values(0) && data.promote_moments()) {
    return from_gram(data, count);
  }
  return pairs;
}

KrylovResult by_iteration(TrainingSet& data, Index count, bool by_rows,
                          const KrylovOptions& options) {
  const Concatenation all = working_views(data);
  const Index width = all.columns().back().end();
  constexpr Index kBlocksHeld = 16;
  require_memory(8.0 * static_cast<double>(krylov_width(count)) *
                     static_cast<double>((kBlocksHeld * (by_rows ? data.rows() : width)) + width +
                                         data.rows()),
                 fmt::format("finding {} principal axes", count));
  // Starting from random scores, not random weights, keeps the columns' order out of the result.
  const Matrix start = random_start(data.rows(), krylov_width(count));
  return krylov_eigenpairs(
      [&](ConstBlock block) {
        return by_rows ? all.project(all.back_project(block))
                       : all.back_project(all.project(block));
      },
      by_rows ? start : all.back_project(start), count, options);
}

/// Exact axes of a large view would take hundreds of passes, since its spectrum is nearly flat.
bool is_sketched(const TrainingSet& data, Index count) {
  for (std::size_t m = 0; data.has_rows() && m < data.view_count(); ++m) {
    if (data.is_truncated(m) || is_large(data.views()[m], krylov_width(count))) {
      return true;
    }
  }
  return false;
}

PrincipalAxes by_sketch(TrainingSet& data, Index count, const KrylovOptions& options) {
  constexpr Index kLanes = 16;
  const bool rough = options.tolerance > KrylovOptions().tolerance;
  const Concatenation all = working_views(data);
  const Sketch sketch = Sketch::of(Concatenation(all.views(), suits_float32(data)),
                                   {.width = kLanes * ceil_div(krylov_width(count), kLanes),
                                    .most_passes = rough ? 4 : 30,
                                    .watched = count});
  const Matrix to_basis = whitener(product_tn(sketch.rows, sketch.images), sketch.resolution);
  const Eigenpairs ritz = leading_eigenpairs(congruent(gram(sketch.images), to_basis),
                                             std::min(count, to_basis.cols()));
  return {ritz.values,
          all.cut(all.back_project(product(sketch.rows, product(to_basis, ritz.vectors))))};
}

/// A few axes of sparse views usually settle in a small part of the time of a direct solution.
bool iteration_may_pay(const TrainingSet& data, Index count, Index side) {
  return data.has_rows() && 100 * krylov_width(count) <= side &&
         std::all_of(data.views().begin(), data.views().end(), std::mem_fn(&View::is_sparse));
}

}  // namespace

const ScaledView& working_view(TrainingSet& data, std::size_t m) {
  return data.rows() <= kLargestDirect ? data.compact(m) : data.view(m);
}

void add_working(Solution& solution, TrainingSet& data, Matrix weights) {
  if (data.rows() <= kLargestDirect) {
    solution.add_compact(data, std::move(weights));
  } else {
    solution.weights.push_back(std::move(weights));
  }
}

Matrix random_start(Index rows, Index cols) {
  Random random(0);
  return Matrix::NullaryExpr(rows, cols, [&] { return random.uniform() - 0.5; });
}

PrincipalAxes principal_axes(TrainingSet& data, Index count, const KrylovOptions& options) {
  Index width = 0;
  for (const View& view : data.views()) {
    width += view.cols();
  }
  const Index side = std::min(width, data.rows());
  count = std::min(count, side);
  if (is_sketched(data, count)) {
    return by_sketch(data, count, options);
  }
  const bool by_rows = data.has_rows() && data.rows() < width;
  const bool direct = side <= kLargestDirect || !data.has_rows() || 8 * krylov_width(count) > side;

  KrylovResult found;
  if (!direct) {
    found = by_iteration(data, count, by_rows, options);
  } else if (!by_rows && iteration_may_pay(data, count, side)) {
    found = by_iteration(data, count, by_rows, {.most_products = 30});
    // Its tolerance is relative to the largest value, so far smaller ones need the direct solution.
    constexpr double kSmall = 1e-3;
    found.converged = found.converged && found.pairs.values.size() == count &&
                      found.pairs.values(count - 1) > kSmall * found.pairs.values(0);
  }
  if (direct && !found.converged) {
    found = {by_rows ? leading_eigenpairs(working_views(data).outer_gram(), count)
                     : from_gram(data, count),
             true};
  }

  const Concatenation all = working_views(data);
  constexpr double kNull = 1e-12;
  const Index rank = (found.pairs.values.array() > kNull * found.pairs.values(0)).count();
  PrincipalAxes result{.squares = found.pairs.values.head(rank), .converged = found.converged};
  Matrix axes = found.pairs.vectors.leftCols(rank);
  if (by_rows) {
    axes = all.back_project(axes) * result.squares.cwiseSqrt().cwiseInverse().asDiagonal();
  }
  result.axes = all.cut(axes);
  return result;
}

Matrix view_axes(const TrainingSet& data, std::size_t m, Index count) {
  View named = data.views()[m];
  named.name = data.name(m);
  TrainingSet alone({named}, {}, data.scaling_of(m));
  Solution solution;
  add_working(solution, alone, std::move(principal_axes(alone, count).axes.front()));
  Matrix axes = std::move(solution.weights.front());
  fix_signs({&axes});
  return axes;
}

Reduced reduce_by_pca(TrainingSet& data, Index count) {
  Reduced reduced;
  Views scores;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    reduced.bases.push_back(view_axes(data, m, count));
    scores.push_back(data.derived(m, data.view(m).project(reduced.bases.back())));
  }
  reduced.data =
      std::make_unique<TrainingSet>(std::move(scores), data.labels(), Scaling{Scale::none});
  return reduced;
}

}  // namespace viewfold
