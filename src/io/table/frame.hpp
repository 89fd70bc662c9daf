#pragma once

#include <string>
#include <vector>

#include "archive/file.hpp"
#include "viewfold/view.hpp"

namespace viewfold::io {

/// A table whose columns have types already, as those of Parquet and R do.
struct Frame {
  struct Column {
    Index number = -1;     ///< its place in `numbers`; -1 for text
    archive::Bytes texts;  ///< each ended by a zero byte
  };

  std::vector<std::string> headings;  ///< empty, or one per column
  std::vector<Column> columns;
  View numbers;  ///< a row per row of the table, even without columns
};

/// The first `most` of some texts that each end in a zero byte.
std::vector<std::string> split_texts(std::string_view texts, Index most);

}  // namespace viewfold::io
