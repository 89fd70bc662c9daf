#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "archive/npz.hpp"
#include "io/streams.hpp"

namespace viewfold::io {

/// The Python package writes `parquet`, and adds to an `annotated` .h5ad or .h5mu file.
enum class Output : std::uint8_t { csv, tsv, npy, npz, mat, parquet, annotated };

Output output_of(const std::filesystem::path& path);

inline bool is_table(Output output) { return output == Output::csv || output == Output::tsv; }

inline bool is_by_package(Output output) {
  return output == Output::parquet || output == Output::annotated;
}

/// A copy, in a list or a matrix of 64-bit integers.
archive::Array as_integers(const archive::Array& numbers);

void append_number(std::string& text, double number);

void check_names(const std::vector<std::string>& sample_names, Index rows);

/// Rows of text, each after its sample's name if there are names. The names must outlive it.
class TableFile {
 public:
  /// Ends each of a row's fields with the delimiter.
  using AddFields = std::function<void(std::string& text, Index row, char delimiter)>;

  TableFile(const std::filesystem::path& path, const std::vector<std::string>& columns,
            const std::vector<std::string>& sample_names);

  void append(Index rows, const AddFields& add_fields);
  void commit();

 private:
  void write(std::string_view text);

  archive::AtomicFile file_;
  std::optional<GzipStream> gzip_;
  char delimiter_;
  const std::vector<std::string>& names_;
  Index width_;
  Index written_ = 0;
};

/// `out.samples.csv`, which holds the sample names that `out.npy` cannot. It is given the time of
/// its array, which tells it from a file that the user made or edited.
class NamesFile {
 public:
  /// `array` is the first .npy file of `output`. The names may be empty.
  /// Throws InputError if a file of the user's is in the way.
  NamesFile(const std::filesystem::path& output, std::filesystem::path array,
            const std::vector<std::string>& sample_names);

  /// Call it once the array is in place. Without names, it removes those of the earlier array.
  void commit();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::filesystem::path array_;
  std::optional<archive::AtomicFile> file_;
  bool ours_ = false;
};

/// To .npy, .npz or .mat. A .npy file takes the first array only.
void write_arrays(const std::filesystem::path& path, archive::NamedArrays arrays,
                  const std::vector<std::string>& sample_names);

}  // namespace viewfold::io
