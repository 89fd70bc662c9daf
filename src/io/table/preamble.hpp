#pragma once

#include <string_view>

#include "viewfold/matrix.hpp"

namespace viewfold::io {

/// The lines above a table, and what they say of it.
struct Preamble {
  Index lines = 0;
  bool samples_are_columns = false;  ///< as in every GCT and GEO file
  Index annotation_rows = 0;         ///< between the header and the first row of numbers
  Index annotation_columns = 0;      ///< after the first one
};

/// Removes it from `text`. Comments may hold a lone quote, so they are cut off by line, before any
/// record is read.
Preamble take_preamble(std::string_view& text);

/// Without a byte-order mark, and without the line that closes a GEO table or text from Markdown.
std::string_view table_text(std::string_view text);

}  // namespace viewfold::io
