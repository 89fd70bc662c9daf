#include "io/matlab/matio.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/system.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

std::mutex& matio_mutex() {
  static std::mutex mutex;
  return mutex;
}

std::string& first_complaint() {
  static std::string complaint;
  return complaint;
}

[[noreturn]] void no_room() {
  fail("cannot hold the .mat data in memory: {}", std::generic_category().message(errno));
}

}  // namespace

MatioScope::MatioScope() : lock_(matio_mutex()) {
  first_complaint().clear();
  // The message is const in newer versions of matio.
  Mat_LogInitFunc("viewfold", [](int /*level*/, auto* message) {
    if (first_complaint().empty()) {
      first_complaint() = message != nullptr ? message : "out of memory";
    }
  });
}

void MatioScope::check() {
  if (!first_complaint().empty()) {
    fail("it is cut short or damaged: {}", shown(first_complaint()));
  }
}

MemoryFile::MemoryFile() : file_(open_memory_file()) {
  if (file_.get() < 0) {
    no_room();
  }
}

void MemoryFile::write_at(std::size_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(file_.get(), bytes.data(), bytes.size(), offset);
    if (count <= 0) {
      no_room();
    }
    offset += count;
    bytes.remove_prefix(count);
  }
}

std::string MemoryFile::path() const { return descriptor_path(file_.get()); }

void NestingBudget::enter(int depth, double items) {
  if (depth >= kDeepestNesting) {
    fail("its cells or structs are nested deeper than the limit of {}", kDeepestNesting);
  }
  items_ += items;
  if (items_ > kMostCells) {
    fail("it holds more cells and struct fields than the limit of {}; store them as a matrix",
         kMostCells);
  }
  require_memory(400 * items_, "its cells");
}

}  // namespace viewfold::io
