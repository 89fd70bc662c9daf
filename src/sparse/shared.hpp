#pragma once

#include "sparse/sweeps.hpp"
#include "sparse/tables.hpp"
#include "training/method.hpp"

// What the two sparse methods share around their sweeps.
namespace viewfold {

/// Each view's columns, which the training set keeps.
const std::vector<Columns>& view_columns(TrainingSet& data);

/// Per view, the factor that gives its columns a mean sum of squares of 1. So a wide view pulls as
/// it would with standardised columns, whatever it was divided by as a whole.
Vector view_gains(TrainingSet& data);

/// The numbers of columns that vary, from the most to the fewest.
std::vector<Index> falling_widths(TrainingSet& data);

/// How a sparse method makes its components.
struct SparseSteps {
  /// Where component k starts if no earlier fit says. Nothing if the data holds no further one.
  std::function<std::optional<SparseComponent>(Index k)> start;
  /// Takes a finished component out of the problem.
  std::function<void(const SparseComponent&)> deflate;
};

/// Finds one component after another. The first blocks of `problem` are the views. Each view's
/// weights are scaled so that its training scores have variance 1.
Solution extract_components(TrainingSet& data, SparseProblem& problem, const FeatureCounts& keep,
                            Components components, const SparseSteps& steps);

/// Makes the columns' variances equal unless `scale` says otherwise, and marks the method sparse.
Method as_sparse_method(Method method);

}  // namespace viewfold
