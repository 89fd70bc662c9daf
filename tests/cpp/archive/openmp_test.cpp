// CMakeLists.txt runs this once more, on the OpenMP build of OpenBLAS.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "viewfold/fit.hpp"

namespace viewfold {
namespace {

TEST(OpenMpBlas, StartsNoThreadsAndKeepsItsSetting) {
  if (backend().find("USE_OPENMP") == std::string::npos) {
    GTEST_SKIP() << "this OpenBLAS has threads of its own";
  }
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"))(5);
  const auto before = threads();
  const Views views{Matrix(Matrix::Random(1500, 600)), Matrix(Matrix::Random(1500, 600))};
  EXPECT_EQ(fit({.views = views}, "cca", {}, {.threads = 2}).views.size(), 2);
  EXPECT_LE(threads(), before + 1);
  EXPECT_EQ(reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"))(), 5);
}

}  // namespace
}  // namespace viewfold
