#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "archive/npz.hpp"

namespace viewfold::io {

enum class Output : std::uint8_t { csv, tsv, npy, npz, mat };

Output output_of(const std::filesystem::path& path);

inline bool is_table(Output output) { return output == Output::csv || output == Output::tsv; }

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
  void commit() { file_.commit(); }

 private:
  archive::AtomicFile file_;
  char delimiter_;
  const std::vector<std::string>& names_;
  Index width_;
  Index written_ = 0;
};

/// A .npy file takes the first array only, and no names.
void write_arrays(const std::filesystem::path& path, archive::NamedArrays arrays,
                  const std::vector<std::string>& sample_names);

}  // namespace viewfold::io
