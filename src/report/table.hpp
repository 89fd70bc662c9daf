#pragma once

#include <string>
#include <vector>

namespace viewfold {

/// Plain text throughout; each output format escapes it in its own way.
struct Table {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> notes;
  std::size_t text_columns = 1;  ///< these come first and align left; the rest align right
};

/// Columns line up in a terminal too.
std::string to_markdown(const std::vector<Table>& tables);

/// Needs no package.
std::string to_latex(const std::vector<Table>& tables);

}  // namespace viewfold
