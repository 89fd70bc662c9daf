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

/// A list or a matrix with a row per sample, on its way to the package.
struct Result {
  std::string key;  ///< in the obs or obsm of an .h5ad or .h5mu file
  archive::Array values;
  std::vector<std::string> columns;  ///< a Parquet file needs them all
};

bool is_read_by_package(const std::filesystem::path& path);

// These run the installed package, or say how to install it.
archive::NamedArrays read_by_package(const ReadRequest& request);
void write_by_package(const std::filesystem::path& path, const std::vector<Result>& results,
                      const std::vector<std::string>& sample_names);

}  // namespace viewfold::io
