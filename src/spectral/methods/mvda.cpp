#include "linalg/products.hpp"
#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

Solution fit_mvda(TrainingSet& data, const MvdaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  // All the views' embeddings count as samples of one data set. Its within-class scatter is each
  // view's own, which is what shrinks, plus that of the views' class means about their average.
  const auto views = static_cast<double>(space.view_count());
  Matrix factor = space.between_factor();
  Matrix coupling = gram(factor / std::sqrt(views));
  coupling *= -1;
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    space.block(coupling, m, m) *= 1 - views;
  }
  return solve(space,
               {.factor = std::move(factor),
                .constraint = [&](std::size_t m) { return space.within_class(m); },
                .shrinkage = options.shrinkage,
                .coupling = std::move(coupling)},
               class_components(space, options.n_components));
}

}  // namespace

void MvdaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kClassComponentsHelp);
  add_shrinkage(table, shrinkage);
}

Method MvdaOptions::method() {
  return make_method(fit_mvda, {.class_name = "MvDA",
                                .summary = "One LDA over the embeddings of all views together.",
                                .needs_labels = true,
                                .from_moments = true,
                                .source = "Kan, Shan, Zhang, Lao and Chen 2012"});
}

}  // namespace viewfold
