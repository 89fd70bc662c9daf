#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "io/table/table.hpp"
#include "io/variables.hpp"

namespace viewfold::io {

enum class FileFormat : std::uint8_t { table, npy, npz, mat };

struct DataFile {
  std::string path;
  FileFormat format = FileFormat::table;
  archive::Bytes bytes;                ///< of a table
  std::unique_ptr<const Table> table;  ///< of a table that holds a view
  Variables variables;                 ///< of the other formats

  [[nodiscard]] std::string origin_of(const Variable& variable) const {
    return variable.name.empty() ? path : path + ": " + variable.name;
  }
};

/// Opens each file once, however often it is named.
class DataFiles {
 public:
  DataFile& open(const std::string& path);

  [[nodiscard]] const std::list<DataFile>& all() const { return files_; }

 private:
  std::list<DataFile> files_;
};

/// `[NAME=]FILE[:SELECTOR]`. A file that exists may have = and : in its name.
struct Spec {
  std::string name;
  std::string path;
  std::string selector;
  bool exists = false;
};

Spec parse_spec(const std::string& text);

/// Columns such as `2-5,age,gene_*,last`. Numbers are positions from 1. `names` may be empty.
std::vector<Index> select_columns(std::string_view selector, Index width,
                                  const std::vector<std::string>& names);

/// One column by name, position or "last".
std::optional<Index> find_column(std::string_view item, Index width,
                                 const std::vector<std::string>& names);

/// A position typed from 1, as an index.
std::optional<Index> parse_position(std::string_view text);

}  // namespace viewfold::io
