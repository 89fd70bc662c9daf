#pragma once

#include <matio.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "archive/file.hpp"

namespace viewfold::io {

inline constexpr int kDeepestNesting = 16;
inline constexpr std::int64_t kMostCells = 2'000'000;

using MatFile = std::unique_ptr<mat_t, decltype(&Mat_Close)>;
using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// Holds the right to call matio and HDF5, which keep global state, and collects matio's log:
/// for many faults it only logs, and returns zeros.
class MatioScope {
 public:
  MatioScope();

  /// Throws InputError if anything was logged.
  static void check();

 private:
  std::unique_lock<std::mutex> lock_;
};

/// A file without a disk, for matio, which works only on paths.
class MemoryFile {
 public:
  MemoryFile();

  void write_at(std::size_t offset, std::string_view bytes);
  [[nodiscard]] std::string path() const;

 private:
  archive::Descriptor file_;
};

/// Counts cells and struct fields against the limits. matio has none, and recurses.
class NestingBudget {
 public:
  void enter(int depth, double items);

 private:
  double items_ = 0;
};

/// Copies a v5 file into `copy` with its variables unpacked, their checksums verified and their
/// sizes checked. Objects, which matio cannot read, become empty matrices; returns how many.
int unpack_v5(const archive::Bytes& file, MemoryFile& copy);

/// False where HDF5 cannot lock the file: another program holds it, or its disk has no locks.
bool can_open_v73(const std::string& path);

/// Checks the nesting and the sizes of a v7.3 file. Returns whether it names classes as h5py does,
/// of which matio loses the last letter; `mend` rewrites those names in the file.
bool check_v73(const std::string& path, double file_bytes, bool mend);

}  // namespace viewfold::io
