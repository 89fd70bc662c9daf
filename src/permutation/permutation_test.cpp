#include "viewfold/permutation_test.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/effects.hpp"
#include "data/preprocess.hpp"
#include "data/presence.hpp"
#include "fit/checks.hpp"
#include "permutation/statistics.hpp"
#include "spectral/row_space.hpp"
#include "training/principal_axes.hpp"

namespace viewfold {
namespace {

/// A confounder that is unknown in a row cannot be taken out of it, so such rows go too.
Dataset testable_rows(const Dataset& data) {
  const Matrix presence = presence_of(data.views);
  std::vector<Index> rows = index_run(0, data.rows());
  std::erase_if(rows, [&](Index row) {
    return (presence.size() > 0 && presence.row(row).minCoeff() == 0) ||
           std::ranges::any_of(data.covariates,
                               [&](const Covariate& own) { return std::isnan(own.values(row)); });
  });
  if (std::ssize(rows) == data.rows()) {
    return data;
  }
  if (rows.size() < 4) {
    fail("only {} rows have every view and covariate, and the test needs 4", rows.size());
  }
  return data.take_rows(rows);
}

}  // namespace

PermutationTest permutation_test(const Dataset& data, const PermutationTestOptions& options,
                                 const Control& control) {
  const RunScope scope(control);
  if (options.permutations < 1 || options.pca.value_or(1) < 1) {
    fail("the numbers of permutations and of pca components must be at least 1");
  }
  check_shapes(data);
  const Dataset tested = testable_rows(data);
  const Views views = with_covariates(tested.views, tested.covariates);
  const std::string steps =
      from_settings<CommonOptions>({{"preprocess", options.preprocess}}).preprocess;
  TrainingSet rows(views, {}, {.scale = options.scale, .steps = steps_for(steps, views)});
  check_suits({.name = "the permutation test"}, rows);
  Matrix nuisance = regressors_of(rows.preprocessor(0).covariates, views.front());
  if (nuisance.cols() > 0) {
    nuisance = span_of(nuisance);
  }
  if (options.pca) {
    rows = *reduce_by_pca(rows, *options.pca).data;
  }
  const Shuffles shuffles(rows.rows(), tested.groups, options);
  const bool plain = rows.view_count() == 2 && options.shrinkage.value_or(0) == 0 &&
                     RowSpace::of(rows, {0}).width() < rows.rows() - nuisance.cols();
  PermutationTest test = plain ? wilks_test(rows, nuisance, shuffles)
                               : shrunk_test(rows, nuisance, shuffles, options.shrinkage);
  for (Index k = 1; k < test.p_values.size(); ++k) {
    test.p_values(k) = std::max(test.p_values(k), test.p_values(k - 1));
  }
  test.n_samples = rows.rows();
  return test;
}

}  // namespace viewfold
