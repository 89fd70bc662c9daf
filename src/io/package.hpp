#pragma once

// The formats whose libraries are Python's. python/viewfold/_formats reads and writes them, and
// both sides exchange nothing but lists of named arrays.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "archive/npz.hpp"

namespace viewfold::io {

struct ReadRequest {
  std::string path;
  double most_bytes = 0;               ///< that the file may unpack to
  std::vector<std::string> selectors;  ///< all that follow its name; an empty one is the whole file
};

/// Python gives one that calls the package without another process.
class Converter {
 public:
  std::function<archive::NamedArrays(const ReadRequest&)> read;
};

bool is_read_by_package(const std::filesystem::path& path);

// These run the installed package, or say how to install it.
archive::NamedArrays read_by_package(const ReadRequest& request);
void write_by_package(const std::filesystem::path& path, const archive::NamedArrays& arrays);

}  // namespace viewfold::io
