#include "spectral/geodesic.hpp"
#include "viewfold/methods/related.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

Solution fit_gmml(TrainingSet& data, const GmmlOptions& options) {
  const CdcaOptions without_agreement{
      .n_components = options.n_components, .t = options.t, .alpha = 0, .prior = options.prior};
  return CdcaOptions::method().solve(data, to_settings(without_agreement));
}

}  // namespace

void GmmlOptions::declare(OptionTable& table) {
  add_components(table, n_components, "all of them: the summed ranks of the views");
  add_geodesic_position(table, t);
  add_prior(table, prior);
}

Method GmmlOptions::method() {
  return make_method(
      fit_gmml, {.class_name = "GMML",
                 .summary = "Geometric mean metric learning on the concatenated views.",
                 .needs_labels = true,
                 .yardstick = true,
                 .source = "Zadeh, Hosseini and Sra 2016, on all pairs of rows and not a sample"});
}

}  // namespace viewfold
