#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/related.hpp"

namespace viewfold {
namespace {

Solution fit_gcca(TrainingSet& data, const GccaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage);
  return solve(space,
               {.cross = cross_of(space, space.gram()),
                .constraint = [&](std::size_t m) { return space.within_class(m); },
                .shrinkage = options.shrinkage},
               paired_components(space, options.n_components));
}

}  // namespace

void GccaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
}

Method GccaOptions::method() {
  return make_method(
      fit_gcca,
      {.class_name = "GCCA",
       .summary = "Sun's generalised CCA: covariance under unit within-class scatter (not MAXVAR).",
       .needs_labels = true,
       .from_moments = true,
       .source = "Sun, Liu, Heng and Xia 2005; the form for more than two views is ours"});
}

}  // namespace viewfold
