#pragma once

#include <cstdint>
#include <filesystem>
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
  std::shared_ptr<const Frame> frame;  ///< in place of the bytes
  std::shared_ptr<const Table> table;  ///< of a table that holds a view
  Variables variables;                 ///< of the other formats
  std::string converted_from;          ///< the path of the Container that it is a part of, if any
  bool has_matrices = false;           ///< whether matrices of that Container have its rows
  bool transposed = false;             ///< whether the table holds a sample per column

  /// A Frame knows whether it has a header.
  [[nodiscard]] Table parse(std::optional<bool> header, const LoadOptions& options) const {
    return frame ? Table(frame, options) : Table(bytes, header, options);
  }

  [[nodiscard]] std::string origin_of(const Variable& variable) const {
    return variable.name.empty() ? path : path + ": " + variable.name;
  }
};

/// For the formats that need no Python. `encoding` may be empty.
DataFile read_data_file(const std::string& path, const std::string& encoding);

bool same_file(const std::string& one, const std::string& other);

/// The file's name without its extension, and without .gz.
std::string stem_of(const std::string& path);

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
