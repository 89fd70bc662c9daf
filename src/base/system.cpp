#include "base/system.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <sstream>

#include "base/fail.hpp"

namespace viewfold {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& comma_separated, const std::string& word) {
  return (',' + comma_separated + ',').find(',' + word + ',') != std::string::npos;
}

/// The next field of a line of mountinfo, which writes spaces and backslashes in octal.
std::string next_field(std::istream& line) {
  std::string field;
  line >> field;
  for (std::size_t at = 0; (at = field.find('\\', at)) != std::string::npos; ++at) {
    field.replace(at, 4, 1, static_cast<char>(std::stoi(field.substr(at + 1, 3), nullptr, 8)));
  }
  return field;
}

/// Reads whichever files this version and controller has. No limit is "max", -1 or a huge number.
void tighten(CgroupLimits& limits, const fs::path& group) {
  double bytes = 0;
  if (std::ifstream(group / "memory.max") >> bytes) {
    limits.memory = std::min(limits.memory, bytes);
  }
  // Unlike memory.limit_in_bytes, this includes the ancestors that a container cannot see.
  std::ifstream statistics(group / "memory.stat");
  for (std::string name; statistics >> name >> bytes;) {
    if (name == "hierarchical_memory_limit") {
      limits.memory = std::min(limits.memory, bytes);
    }
  }
  if (std::ifstream(group / "memory.limit_in_bytes") >> bytes) {
    limits.memory = std::min(limits.memory, bytes);
  }
  double quota = 0;
  double period = 0;
  if (std::ifstream(group / "cpu.max") >> quota >> period ||
      (std::ifstream(group / "cpu.cfs_quota_us") >> quota && quota > 0 &&
       std::ifstream(group / "cpu.cfs_period_us") >> period)) {
    limits.cores = std::min(limits.cores, quota / period);
  }
}

/// The process's group in the hierarchy that is mounted with these options; empty if it has none.
fs::path own_group(const fs::path& root, bool version2, const std::string& mount_options) {
  std::ifstream groups(root / "proc/self/cgroup");
  std::string controllers;
  std::string group;
  for (std::string id; std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
                       std::getline(groups, group);) {
    if (version2 ? controllers.empty() : lists(mount_options, controllers)) {
      return group;
    }
  }
  return {};
}

/// In bytes, as each kind of limit counts it.
struct MemoryInUse {
  double address_space = 0;
  double data = 0;
  double resident = 0;  // without the pages of files, which can be dropped
};

MemoryInUse memory_in_use() {
  std::array<double, 6> pages{};  // size, resident, shared, text, 0, data
  std::ifstream figures("/proc/self/statm");
  for (double& count : pages) {
    figures >> count;
  }
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  return {page * pages[0], page * pages[5], page * (pages[1] - pages[2])};
}

double room_beyond(const MemoryInUse& used) {
  const double machine =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  double room = std::min(machine, cgroup_limits().memory) - used.resident;
  for (const auto& [resource, taken] :
       {std::pair{RLIMIT_AS, used.address_space}, std::pair{RLIMIT_DATA, used.data}}) {
    if (rlimit cap{}; getrlimit(resource, &cap) == 0) {
      room = std::min(room, static_cast<double>(cap.rlim_cur) - taken);
    }
  }
  return room;
}

}  // namespace

CgroupLimits cgroup_limits(const fs::path& root) {
  CgroupLimits limits;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string text; std::getline(mounts, text);) {
    // id parent device top-group mount-point options... - type source options
    const std::size_t dash = text.find(" - cgroup");
    if (dash == std::string::npos) {
      continue;
    }
    std::istringstream line(text);
    std::string skipped;
    line >> skipped >> skipped >> skipped;
    const fs::path top = next_field(line);
    fs::path group = root / fs::path(next_field(line)).relative_path();
    std::string type;
    std::string options;
    line.seekg(static_cast<std::streamoff>(dash)) >> skipped >> type >> skipped >> options;
    const fs::path below = own_group(root, type == "cgroup2", options).lexically_relative(top);
    if (below.empty() || *below.begin() == "..") {
      continue;  // this mount shows other groups than ours
    }
    tighten(limits, group);
    for (const fs::path& step : below) {
      tighten(limits, group /= step);
    }
  }
  return limits;
}

double memory_limit() { return room_beyond({}); }

void require_memory(double bytes, std::string_view what, std::string_view way_out) {
  constexpr double kGibibyte = 1024.0 * 1024 * 1024;
  if (bytes < kGibibyte / 32) {
    return;  // not worth the system calls
  }
  if (const double left = std::max(room_beyond(memory_in_use()), 0.0); bytes > left) {
    const int digits = left < kGibibyte ? 2 : 1;
    throw TooLarge(
        fmt::format("{} needs about {:.{}f} GiB of memory, but only {:.{}f} GiB is available; {}",
                    what, bytes / kGibibyte, digits, left / kGibibyte, digits,
                    way_out.empty() ? "use fewer rows or columns, or allow more memory" : way_out));
  }
}

void advise_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes - (bytes % kHugePage), MADV_HUGEPAGE);
  }
}

void release_pages(const void* start, std::size_t bytes) {
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(start) % sysconf(_SC_PAGESIZE);
  madvise(static_cast<char*>(const_cast<void*>(start)) - lead, bytes + lead, MADV_DONTNEED);
}

// glibc returns such blocks, to be faulted in again at once, until it has seen a larger one freed.
void keep_working_memory() {
  void* volatile block = std::malloc(std::size_t{24} << 20U);
  std::free(block);
}

bool on_main_thread() { return gettid() == getpid(); }

fs::path program_path() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown);
}

int open_memory_file() { return memfd_create("viewfold", MFD_CLOEXEC); }

int open_unnamed_file(const fs::path& folder, unsigned mode) {
  return open((folder / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
}

std::string descriptor_path(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace viewfold
