#pragma once

#include <string>
#include <vector>

namespace viewfold {

/// Plain text throughout; each output format escapes it in its own way.
struct Table {
  std::string title;                           ///< may be empty
  std::vector<std::string> header;             ///< a heading per column
  std::vector<std::vector<std::string>> rows;  ///< a short row is padded
  std::vector<std::string> notes;              ///< listed below it
  std::size_t text_columns = 1;  ///< these come first and align left; the rest align right
};

/// Columns line up in a terminal too.
std::string to_markdown(const std::vector<Table>& tables);

/// Needs no package.
std::string to_latex(const std::vector<Table>& tables);

}  // namespace viewfold
