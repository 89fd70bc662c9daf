#include "linalg/large.hpp"
#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

Solution fit_gmlda(TrainingSet& data, const GmldaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage);
  Vector traces(space.view_count());
  for (Index m = 0; m < traces.size(); ++m) {
    traces(m) =
        space.block(space.gram(), m, m).trace() - space.block(space.between_class(), m, m).trace();
  }
  // Every view's constraint gets the same trace, unless its classes have no spread to scale.
  const auto constraint = [&](std::size_t m) -> Matrix {
    constexpr double kNoSpread = 1e-10;
    const double own = traces(static_cast<Index>(m));
    const bool spread = own > kNoSpread * space.block(space.gram(), m, m).trace();
    return space.within_class(m) * (spread ? traces.mean() / own : 1);
  };
  Components components = joint_components(space, options.n_components);
  components.preferred = space.class_counts().size() - 1;
  return solve(space,
               {.diagonal = diagonal_of(space, space.between_class()),
                .cross = [&](std::size_t m, std::size_t v) -> Matrix {
                  return evaluated(options.alpha * space.block(space.gram(), m, v));
                },
                .constraint = constraint,
                .shrinkage = options.shrinkage},
               components);
}

}  // namespace

void GmldaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kClassComponentsHelp);
  add_shrinkage(table, shrinkage);
  table.add("alpha", alpha, "Weight of the covariance between views.")
      .above(0)
      .grid({0.01, 0.1, 1.0, 10.0, 100.0});
}

Method GmldaOptions::method() {
  return make_method(fit_gmlda, {.class_name = "GMLDA",
                                 .summary = "LDA in each view, tied together by their covariance.",
                                 .needs_labels = true,
                                 .from_moments = true,
                                 .source = "Sharma, Kumar, Daume and Jacobs 2012"});
}

}  // namespace viewfold
