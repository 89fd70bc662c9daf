#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "archive/array.hpp"

struct zip;

namespace viewfold::archive {

inline constexpr std::string_view kZipMagic = "PK\3\4";

/// The arrays of a .npz file. Not for two threads at once.
class NpzReader {
 public:
  explicit NpzReader(Bytes file);

  /// In the file's order, without ".npy". Other members are left out.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool contains(const std::string& name) const { return members_.contains(name); }

  /// Verifies the member's checksum.
  [[nodiscard]] Array read(const std::string& name) const;

 private:
  struct Member {
    std::uint64_t index = 0;
    std::uint64_t size = 0;
  };

  [[nodiscard]] Bytes unpack(const Member& member) const;

  Bytes file_;
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
  std::map<std::string, Member> members_;
};

using NamedArrays = std::vector<std::pair<std::string, Array>>;

/// An uncompressed .npz file. Equal arrays give equal bytes.
std::string npz_bytes(const NamedArrays& arrays);

}  // namespace viewfold::archive
