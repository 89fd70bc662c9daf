#pragma once

#include <vector>

#include "linalg/krylov.hpp"
#include "training/method.hpp"

namespace viewfold {

/// Leading principal axes of the concatenated views. Null directions are left out, so there may be
/// fewer than were asked for.
struct PrincipalAxes {
  Vector squares;            ///< of the scores, per axis
  std::vector<Matrix> axes;  ///< cut by view, on the columns of `working_view`
  bool converged = true;
};

/// Direct while the data has few enough rows or columns; iterative, under `options`, beyond that.
PrincipalAxes principal_axes(TrainingSet& data, Index count, const KrylovOptions& options = {});

/// Up to `count` principal axes of one view, on its scaled columns.
Matrix view_axes(const TrainingSet& data, std::size_t m, Index count);

/// The views on their leading principal axes.
struct Reduced {
  std::vector<Matrix> bases;
  std::unique_ptr<TrainingSet> data;
};

Reduced reduce_by_pca(TrainingSet& data, Index count);

/// compact(m) while there are few enough rows for that to be cheap, else view(m).
const ScaledView& working_view(TrainingSet& data, std::size_t m);

/// Adds the next view's weights, given on the columns of its `working_view`.
void add_working(Solution& solution, TrainingSet& data, Matrix weights);

/// Seeded start columns for an iterative solver.
Matrix random_start(Index rows, Index cols);

}  // namespace viewfold
