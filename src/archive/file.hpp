#pragma once

#include <filesystem>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include "base/fail.hpp"

namespace viewfold::archive {

/// Read-only bytes, and what keeps them alive.
struct Bytes {
  std::string_view data;
  std::shared_ptr<const void> owner;
  bool mapped = false;

  static Bytes holding(std::string bytes);

  /// Lets the pages of a mapped `part` leave memory; they come back when they are read again.
  void release(std::string_view part) const;
};

/// A large file is mapped; a small one or a pipe is read.
Bytes read_file(const std::filesystem::path& path);

/// Closes a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() { reset(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor(Descriptor&&) = delete;
  Descriptor& operator=(Descriptor&&) = delete;

  [[nodiscard]] int get() const { return number_; }
  void reset(int number = -1);

 private:
  int number_;
};

/// Writes beside `path` and takes its place on `commit`, so that a kill or a full disk leaves the
/// earlier file intact. "-" (standard output), pipes and devices are written directly.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  AtomicFile(AtomicFile&&) = delete;
  AtomicFile& operator=(AtomicFile&&) = delete;

  void write(std::string_view bytes);
  void commit();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  void require(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path target_;     // `path_` with its links followed; empty when writing directly
  std::filesystem::path temporary_;  // the new file's name until `commit`, if it has one
  Descriptor file_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Runs `action`, and starts the message of any refusal with `place`.
template <class Action>
auto within(std::string_view place, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    fail("{}: {}", place, error.what());
  } catch (const std::bad_alloc&) {
    fail("{}: there is not enough memory to read it", place);
  }
}

/// The limit of check_expansion.
double most_unpacked(double packed_bytes);

/// Refuses compressed data that grows far more than real data does, before it is unpacked.
void check_expansion(double packed_bytes, double unpacked_bytes);

}  // namespace viewfold::archive
