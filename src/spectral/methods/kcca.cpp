#include "spectral/eigenproblem.hpp"
#include "spectral/kernel_features.hpp"
#include "viewfold/methods/unsupervised.hpp"

namespace viewfold {
namespace {

Solution fit_kcca(TrainingSet& data, const KernelCcaOptions& options) {
  const auto linear_cca = [&](TrainingSet& features) {
    return CcaOptions::method().solve(
        features, to_settings(CcaOptions{options.n_components, options.shrinkage}));
  };
  if (options.kernel == Kernel::linear) {
    return linear_cca(data);  // the features of the linear kernel are the columns themselves
  }
  const KernelFeatures& kernel = KernelFeatures::of(data, options.bandwidth, options.landmarks);
  return kernel.on_landmarks(linear_cca(kernel.features()));
}

}  // namespace

void KernelCcaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
  table.add("kernel", kernel, {"gaussian", "linear"}, "The kernel of every view.");
  add_kernel_options(table, bandwidth, landmarks);
}

Method KernelCcaOptions::method() {
  Method kcca = make_method(fit_kcca, {.class_name = "KernelCCA",
                                       .summary = "CCA in the feature space of a Gaussian kernel.",
                                       .source = "Lai and Fyfe 2000"});
  kcca.shrinks_columns = [](const Settings& settings) {
    return from_settings<KernelCcaOptions>(settings).kernel == Kernel::linear;
  };
  kcca.ordered_by_correlation = true;
  return kcca;
}

}  // namespace viewfold
