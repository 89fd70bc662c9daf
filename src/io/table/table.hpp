#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "archive/file.hpp"
#include "io/table/frame.hpp"
#include "io/table/head.hpp"
#include "viewfold/io.hpp"

namespace viewfold::io {

/// In place of a row: the file has none for that sample.
inline constexpr Index kNoRow = -1;

struct Cells {
  Index rows = 0;
  View numbers;                                 ///< NaN where a cell is missing
  std::vector<std::vector<std::string>> texts;  ///< per column asked for
  bool has_empty_records = false;               ///< such as `,,,`, which `rows` does not count
};

/// Delimited text, or a Frame. Its form comes from the first rows; `read` then checks every row
/// against it.
class Table {
 public:
  /// Without `header`, the first row names the columns only if that is clear.
  Table(archive::Bytes file, std::optional<bool> header, const LoadOptions& options);
  Table(std::shared_ptr<const Frame> frame, const LoadOptions& options);

  [[nodiscard]] bool is_frame() const { return frame_ != nullptr; }
  [[nodiscard]] HeaderGuess header_guess() const { return header_guess_; }
  [[nodiscard]] bool has_header() const { return !names_.empty(); }
  [[nodiscard]] const Head& head() const { return head_; }
  [[nodiscard]] Index width() const { return std::ssize(columns_); }
  [[nodiscard]] const std::vector<ColumnProfile>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] NumberStyle number_style() const { return style_; }

  /// Empty without a header.
  [[nodiscard]] std::string_view heading(Index col) const {
    return has_header() ? std::string_view(names_[col]) : std::string_view();
  }

  /// Judged by the first rows.
  [[nodiscard]] bool mostly_distinct(Index col) const {
    return is_mostly_distinct(head_, has_header() ? 1 : 0, col);
  }

  /// Such as `column 3 ("age")`.
  [[nodiscard]] std::string describe_column(Index col) const;

  /// The delimiter, the decimal mark and the header, in words.
  [[nodiscard]] std::string describe() const;

  /// One parallel pass that keeps only the given columns. A column may be in both lists.
  [[nodiscard]] Cells read(std::span<const Index> number_columns,
                           std::span<const Index> text_columns) const;

  /// A column's cells in the first some thousand rows, without a pass over a large file.
  [[nodiscard]] std::vector<std::string> first_cells(Index col) const;

  /// For each record, its row in what `read` returns, or kNoRow if it has only empty cells.
  [[nodiscard]] std::vector<Index> record_rows() const;

 private:
  class RowReader;

  [[nodiscard]] Cells read_frame(std::span<const Index> number_columns,
                                 std::span<const Index> text_columns, Index most_texts) const;

  void read_names();
  [[nodiscard]] Index line_of(std::string_view record) const;

  std::shared_ptr<const Frame> frame_;
  archive::Bytes file_;  // what the head points into
  std::string_view body_;
  Spelling spelling_;
  Head head_;
  HeaderGuess header_guess_;
  NumberStyle style_;
  std::vector<std::string> names_;  // empty, or one per column
  std::vector<ColumnProfile> columns_;
};

}  // namespace viewfold::io
