#include "archive/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "base/parallel.hpp"
#include "base/system.hpp"

namespace viewfold::archive {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
constexpr std::size_t kSmallestMapped = 4 * kMebibyte;
constexpr double kAlwaysUnpacked = 256.0 * kMebibyte;
constexpr double kMostExpansion = 500;  // deflate reaches about 1,030 on nothing but zeros

std::string last_error() { return std::generic_category().message(errno); }

Bytes map(const Descriptor& file, std::size_t size) {
  // FUSE mounts with direct_io refuse MAP_SHARED. Pages that are only read are shared anyway.
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) {
    fail("cannot map its {} MiB into memory: {}", size / kMebibyte, last_error());
  }
  return {.data = {static_cast<const char*>(start), size},
          .owner = std::shared_ptr<void>(start, [size](void* pages) { munmap(pages, size); }),
          .mapped = true};
}

Bytes read_to_end(const Descriptor& file, std::size_t expected) {
  std::string bytes(expected + 1, '\0');
  std::size_t filled = 0;
  while (true) {
    if (filled == bytes.size()) {
      require_memory(3.0 * static_cast<double>(filled), "reading it");
      bytes.resize(std::max(2 * filled, kMebibyte));
    }
    const ssize_t count = read(file.get(), bytes.data() + filled, bytes.size() - filled);
    if (count == 0) {
      bytes.resize(filled);
      return Bytes::holding(std::move(bytes));
    }
    if (count < 0 && errno != EINTR) {
      fail("cannot read it: {}", last_error());
    }
    filled += std::max<ssize_t>(count, 0);
    checkpoint();
  }
}

fs::path name_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format(".viewfold-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace

Bytes Bytes::holding(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {.data = *owner, .owner = owner};
}

void Bytes::release(std::string_view part) const {
  if (mapped) {
    release_pages(part.data(), part.size());
  }
}

Bytes read_file(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) {
    fail("cannot open it: {}", last_error());
  }
  if (S_ISDIR(status.st_mode)) {
    fail("this is a folder; name the files in it");
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  return S_ISREG(status.st_mode) && size >= kSmallestMapped ? map(file, size)
                                                            : read_to_end(file, size);
}

void Descriptor::reset(int number) {
  if (number_ >= 0) {
    close(number_);
  }
  number_ = number;
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  struct stat earlier{};
  const bool exists = stat(path_.c_str(), &earlier) == 0;
  if (path_ == "-" || (exists && !S_ISREG(earlier.st_mode))) {
    file_.reset(path_ == "-" ? dup(STDOUT_FILENO) : open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    require(file_.get() >= 0);
    return;
  }
  require(!exists || access(path_.c_str(), W_OK) == 0);  // a rename would ignore "read-only"
  std::error_code unresolved;
  target_ = fs::canonical(path_, unresolved);
  if (unresolved) {
    target_ = path_;
  }
  const mode_t mode = exists ? earlier.st_mode & 0777 : 0666;
  // A file without a name vanishes however the process ends.
  file_.reset(open_unnamed_file(target_.parent_path(), mode));
  if (file_.get() < 0 || access(descriptor_path(file_.get()).c_str(), F_OK) != 0) {
    const fs::path temporary = name_beside(target_);
    file_.reset(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    require(file_.get() >= 0);
    temporary_ = temporary;
  }
  if (exists) {
    fchmod(file_.get(), mode);  // undoes the umask, where the file system has modes
  }
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
  }
}

void AtomicFile::require(bool succeeded) const {
  if (!succeeded) {
    fail("cannot write {}: {}", path_.string(), last_error());
  }
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
    require(count >= 0 || errno == EINTR);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void AtomicFile::commit() {
  if (!target_.empty()) {
    require(fsync(file_.get()) == 0);  // some file systems report a full disk only here
    if (temporary_.empty()) {
      const fs::path temporary = name_beside(target_);
      require(linkat(AT_FDCWD, descriptor_path(file_.get()).c_str(), AT_FDCWD, temporary.c_str(),
                     AT_SYMLINK_FOLLOW) == 0);
      temporary_ = temporary;
    }
    require(rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
    target_.clear();
  }
  file_.reset();
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

double most_unpacked(double packed_bytes) {
  return std::max(kAlwaysUnpacked, kMostExpansion * packed_bytes);
}

void check_expansion(double packed_bytes, double unpacked_bytes) {
  if (unpacked_bytes > most_unpacked(packed_bytes)) {
    fail(
        "it unpacks to {:.0f} MiB or more, which is over the limit of {:.0f} times its own size; "
        "save mostly empty matrices as sparse, or without compression",
        unpacked_bytes / kMebibyte, kMostExpansion);
  }
  require_memory(unpacked_bytes, "unpacking it");
}

}  // namespace viewfold::archive
