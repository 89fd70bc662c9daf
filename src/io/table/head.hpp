#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "io/table/cells.hpp"
#include "io/table/preamble.hpp"
#include "viewfold/matrix.hpp"

namespace viewfold::io {

struct HeadRow {
  std::string_view record;
  std::vector<Field> fields;  ///< up to the last one that is not empty
  Index field_count = 0;      ///< with the empty ones at the end

  [[nodiscard]] Index width() const { return std::ssize(fields); }
  [[nodiscard]] std::string_view cell(Index col) const {
    return col < width() ? fields[col].text : std::string_view();
  }
};

/// The first rows of a table, from which its form is worked out.
struct Head {
  char delimiter = ',';
  std::vector<HeadRow> rows;  ///< at least one; titles and comments above the table are left out
  Index width = 0;            ///< of most rows
  Preamble preamble;          ///< with the titles
};

/// How many rows the head of a table has at most.
Index head_rows_for(Index width);

Head read_head(std::string_view text, std::optional<char> decimal);

enum class ColumnKind : std::uint8_t { empty, text, whole, real };

struct ColumnProfile {
  ColumnKind kind = ColumnKind::empty;

  [[nodiscard]] bool numeric() const {
    return kind == ColumnKind::whole || kind == ColumnKind::real;
  }
};

/// From the head's rows `first_row` and below.
std::vector<ColumnProfile> profile_columns(const Head& head, Index first_row, Index width);

/// As names are, in the head's rows `first_row` and below.
bool is_mostly_distinct(const Head& head, Index first_row, Index col);

enum class HeaderGuess : std::uint8_t { yes, no, unsure };

/// Whether the first row names the columns.
HeaderGuess guess_header(const Head& head);

/// Empty where numbers such as 1.234 may well stand for thousands.
std::optional<NumberStyle> guess_number_style(const Head& head, Index first_row);

}  // namespace viewfold::io
