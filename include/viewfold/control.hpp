#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace viewfold {

struct Progress {
  std::string_view stage;
  std::int64_t done = 0;
  std::int64_t total = 0;  ///< 0 when it is not known in advance
};

/// How a call runs; none of it changes the result. Both hooks run on the calling thread, at most
/// about twenty times a second, and must not throw.
struct Control {
  int threads = 0;  ///< 0 uses every core that the process may run on
  std::function<void(const Progress&)> progress;
  std::function<bool()> cancelled;  ///< returning true makes the call throw Interrupted
};

/// The library's version, such as "0.1.0".
std::string version();

/// The OpenBLAS build and kernel, and the SIMD instruction set, that this process uses.
std::string backend();

}  // namespace viewfold
