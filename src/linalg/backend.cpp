// clang-format off
#include "linalg/simd_targets.hpp"
// clang-format on

#include <cblas.h>
#include <fmt/core.h>
#include <hwy/targets.h>

#include "viewfold/control.hpp"

namespace viewfold {

std::string version() { return VIEWFOLD_VERSION; }

std::string backend() {
  return fmt::format("{}; SIMD {}", openblas_get_config(),
                     hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()));
}

}  // namespace viewfold
