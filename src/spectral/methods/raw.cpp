#include "training/method.hpp"
#include "viewfold/methods/yardsticks.hpp"

namespace viewfold {
namespace {

Solution fit_raw(TrainingSet& data, const RawOptions& /*options*/) {
  return {.weights = std::vector<Matrix>(data.view_count())};
}

}  // namespace

void RawOptions::declare(OptionTable& /*table*/) {}

Method RawOptions::method() {
  Method raw =
      make_method(fit_raw, {.class_name = "Raw",
                            .summary = "The scaled views side by side; nothing is learned.",
                            .yardstick = true,
                            .from_moments = true});
  raw.adjust = [](const Settings& /*settings*/, CommonOptions& common) {
    common.fusion = Fusion::concat;
  };
  return raw;
}

}  // namespace viewfold
