#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <string>

// Every call that only Linux has. The rest of the library needs no more than POSIX.
namespace viewfold {

struct CgroupLimits {
  double memory = std::numeric_limits<double>::infinity();  ///< in bytes
  double cores = std::numeric_limits<double>::infinity();   ///< the CPU quota over its period
};

/// The tightest limits of the process's control groups and their ancestors, in v1 and v2. Slurm,
/// systemd and containers each set theirs at a different level. `root` stands for "/".
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

/// Asks for huge pages under the whole ones that lie in this memory.
void advise_huge_pages(void* start, std::size_t bytes);

/// Lets the pages under part of a mapped file leave memory until they are read again.
void release_pages(const void* start, std::size_t bytes);

/// Keeps the allocator from handing blocks of a few megabytes back to the system.
void keep_working_memory();

bool on_main_thread();

/// The running program's own file; empty if it is unknown.
std::filesystem::path program_path();

// These return a file descriptor, or -1 with errno set.
/// A file in memory.
int open_memory_file();
/// A file in `folder` that has no name until it is linked. Not every file system has them.
int open_unnamed_file(const std::filesystem::path& folder, unsigned mode);

/// A path that leads to an open file, even to one without a name.
std::string descriptor_path(int descriptor);

}  // namespace viewfold
