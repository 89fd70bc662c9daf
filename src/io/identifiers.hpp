#pragma once

// Columns that identify a sample or a subject: they pair rows and form groups, and are no features.

#include <optional>
#include <string>
#include <vector>

#include "io/data_file.hpp"

namespace viewfold::io {

/// A column or variable that may identify the rows.
struct Identifier {
  std::string origin;  ///< such as `a.csv, column 2 ("RID")`
  std::string heading;
  Index column = -1;  ///< in its table; -1 if it is no table's column
  std::vector<std::string> cells;
  bool numeric = false;
  bool may_be_measured = false;        ///< only its values could show that it is no feature
  const Variable* variable = nullptr;  ///< if it is one
};

/// The rows of one file, which all of its views and annotations share.
struct FileRows {
  const DataFile* file = nullptr;
  std::vector<Identifier> identifiers;
  std::string second_heading;      ///< of a table
  std::optional<std::size_t> key;  ///< the identifier that names the rows
  bool key_is_row_number = false;  ///< then it names rows only where nothing else does
  bool matched = false;            ///< whether its values tied it to another file
  std::vector<std::string> names;  ///< the key's cells, as the file that it is tied to has them
  std::vector<Index> record_rows;  ///< as Table gives them, if some record has only empty cells
};

/// Whole numbers are examined in this many columns at either end of a wide table.
inline constexpr Index kEdgeColumns = 100;

inline bool is_near_edge(Index col, Index width) {
  return col < kEdgeColumns || col >= width - kEdgeColumns;
}

/// A column of a dense view if it holds whole numbers and none twice; otherwise empty.
std::vector<double> distinct_whole_numbers(const View& view, Index col);

/// Whether a column varies, but not within a class. Measured labels must also keep their order.
bool follows_classes(const View& view, Index col, const Labels& labels);

/// Whether repeating `values` name subjects, such as patients, and not categories, such as batches.
bool names_subjects(std::string_view heading, const Labels& values);

}  // namespace viewfold::io
