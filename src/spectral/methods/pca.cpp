#include "model/termination.hpp"
#include "training/method.hpp"
#include "training/principal_axes.hpp"
#include "viewfold/methods/yardsticks.hpp"

namespace viewfold {
namespace {

constexpr Index kPreferred = 40;

Solution fit_pca(TrainingSet& data, const PcaOptions& options) {
  PrincipalAxes found = principal_axes(data, options.n_components.value_or(kPreferred));
  const Index count = Components{options.n_components, kPreferred, found.squares.size(),
                                 "the rank of the concatenated views"}
                          .count();
  Solution solution;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    add_working(solution, data, found.axes[m].leftCols(count));
  }
  if (!found.converged) {
    kEigenvectorsUnconverged.record_in(solution.summary);
  }
  return solution;
}

}  // namespace

void PcaOptions::declare(OptionTable& table) {
  add_components(table, n_components, "40, or the rank of the concatenation if less");
}

Method PcaOptions::method() {
  return make_method(fit_pca, {.class_name = "PCA",
                               .summary = "Principal components of the concatenated views.",
                               .yardstick = true,
                               .from_moments = true});
}

}  // namespace viewfold
