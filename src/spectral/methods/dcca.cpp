#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

Solution fit_dcca(TrainingSet& data, const DccaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  // X^T E X, where E joins the rows of a class. On centred rows the between-class term is minus
  // this one, so its weight has no effect.
  const Components paired = paired_components(space, options.n_components);
  return solve(space,
               {.cross_factor = space.class_sums(),
                .constraint = total_scatter(space),
                .shrinkage = options.shrinkage},
               class_components(space, options.n_components).within(paired.bound, paired.reason));
}

}  // namespace

void DccaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kClassComponentsHelp);
  add_shrinkage(table, shrinkage);
}

Method DccaOptions::method() {
  return make_method(
      fit_dcca,
      {.class_name = "DiscriminativeCCA",
       .summary = "Correlates each row with its whole class in the other views (not deep CCA).",
       .needs_labels = true,
       .from_moments = true,
       .source = "Sun, Chen, Yang and Shi 2008"});
}

}  // namespace viewfold
