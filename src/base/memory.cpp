#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/fail.hpp"

namespace viewfold {
namespace {

constexpr double kGibibyte = 1024.0 * 1024 * 1024;

}  // namespace

double memory_limit() {
  double limit =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit cap{}; getrlimit(resource, &cap) == 0) {
      limit = std::min(limit, static_cast<double>(cap.rlim_cur));
    }
  }
  if (double container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> container) {
    limit = std::min(limit, container);
  }
  return limit;
}

void require_memory(double bytes, std::string_view what) {
  if (bytes < kGibibyte / 16) {
    return;  // not worth the system calls
  }
  if (const double limit = memory_limit(); bytes > limit) {
    fail("{} needs about {:.1f} GiB of memory, but only {:.1f} GiB is available", what,
         bytes / kGibibyte, limit / kGibibyte);
  }
}

}  // namespace viewfold
