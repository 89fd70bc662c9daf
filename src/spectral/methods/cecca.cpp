#include "linalg/large.hpp"
#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

Solution fit_cecca(TrainingSet& data, const CeccaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  // Between-class minus within-class scatter of the fused rows, plus the cross-covariances.
  const Matrix between = evaluated(2 * space.between_class());
  return solve(space,
               {.diagonal = [&](std::size_t m) -> Matrix {
                  return evaluated(space.block(between, m, m) - space.block(space.gram(), m, m));
                },
                .cross = cross_of(space, between),
                .constraint = total_scatter(space),
                .shrinkage = options.shrinkage,
                .keep_negative = true},
               class_components(space, options.n_components));
}

}  // namespace

void CeccaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kClassComponentsHelp);
  add_shrinkage(table, shrinkage);
}

Method CeccaOptions::method() {
  return make_method(
      fit_cecca, {.class_name = "CECCA",
                  .summary = "CCA plus the class separation of the fused embedding.",
                  .needs_labels = true,
                  .from_moments = true,
                  .source = "Zhou, Chen and Chen 2012; the equal weight of the two terms is ours"});
}

}  // namespace viewfold
