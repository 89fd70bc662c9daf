#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/unsupervised.hpp"

namespace viewfold {
namespace {

Solution fit_pls(TrainingSet& data, const PlsOptions& options) {
  const RowSpace& space = RowSpace::of(data);
  return solve(space, {.cross = cross_of(space, space.gram())},
               paired_components(space, options.n_components));
}

}  // namespace

void PlsOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
}

Method PlsOptions::method() {
  return make_method(
      fit_pls, {.class_name = "PLS",
                .summary = "Partial least squares (PLS-SVD): the directions of largest covariance.",
                .from_moments = true,
                .source = "Tucker 1958; Cao et al. 2018 for more than two views"});
}

}  // namespace viewfold
