#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/unsupervised.hpp"

namespace viewfold {
namespace {

Solution fit_cca(TrainingSet& data, const CcaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage);
  return solve(space,
               {.cross = cross_of(space, space.gram()),
                .constraint = total_scatter(space),
                .shrinkage = options.shrinkage},
               paired_components(space, options.n_components));
}

}  // namespace

void CcaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
}

Method CcaOptions::method() {
  Method cca = make_method(
      fit_cca, {.class_name = "CCA",
                .summary = "Canonical correlation analysis: the most correlated directions.",
                .from_moments = true,
                .source = "Hotelling 1936; Kettenring 1971 for more than two views"});
  cca.ordered_by_correlation = true;
  return cca;
}

}  // namespace viewfold
