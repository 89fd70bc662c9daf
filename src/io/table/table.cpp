#include "io/table/table.hpp"

#include <algorithm>

#include "io/wording.hpp"

namespace viewfold::io {
namespace {

std::string_view name_of(char delimiter) {
  switch (delimiter) {
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    case '\t':
      return "tabs";
    case '|':
      return "bars";
    default:
      return "spaces";
  }
}

}  // namespace

Table::Table(archive::Bytes file, std::optional<bool> header, const LoadOptions& options)
    : file_(std::move(file)),
      body_(table_text(file_.data)),
      spelling_(options.spelling),
      head_(read_head(body_, options.decimal)),
      header_guess_(guess_header(head_)) {
  const bool named = header.value_or(header_guess_ == HeaderGuess::yes);
  if (named && head_.rows.size() == 1) {
    fail("it has a row of column names but no samples");
  }
  const Index first_row = named ? 1 : 0;
  // Empty records before the first full one are samples too, unless they follow a title.
  const std::string_view top = head_.rows[0].record;
  if (named && head_.preamble.annotation_rows > 0) {
    body_.remove_prefix(head_.rows[1].record.data() - body_.data());
  } else if (named || head_.preamble.lines > 0) {
    body_.remove_prefix(top.data() - body_.data() + (named ? top.size() : 0));
  }
  columns_ = profile_columns(head_, first_row, std::max(head_.width, head_.rows[0].width()));
  if (columns_.empty()) {
    fail("it is empty");
  }
  const auto style = options.decimal ? NumberStyle{.decimal = *options.decimal, .settled = true}
                                     : guess_number_style(head_, first_row);
  if (!style) {
    fail("numbers such as 1.234 or 1,234 could hold decimals or thousands; pass {} or {}",
         spell(spelling_, "decimal", "."), spell(spelling_, "decimal", ","));
  }
  style_ = *style;
  if (named) {
    read_names();
  }
}

void Table::read_names() {
  const HeadRow& header = head_.rows[0];
  if (header.width() < width() && header.field_count < head_.rows[1].field_count) {
    if (head_.delimiter == ',' && width() == 2 && columns_[0].kind == ColumnKind::whole &&
        columns_[1].kind == ColumnKind::whole && !head_.rows[1].record.starts_with('"')) {
      fail("it has one column name but two fields a row; if {} is one number, pass {}",
           shown(head_.rows[1].record), spell(spelling_, "decimal", ","));
    }
    if (header.width() < width() - 1 || !is_mostly_distinct(head_, 1, 0) ||
        columns_[0].kind == ColumnKind::real) {
      fail("line {} names {} columns, but the rows below it have {}", line_of(header.record),
           header.width(), width());
    }
    names_.emplace_back();  // R leaves out the name of the column of row names
  }
  for (const Field& field : header.fields) {
    names_.push_back(text_of(field));
  }
  names_.resize(width());
}

std::vector<std::string> Table::first_cells(Index col) const {
  constexpr Index kMostRows = 20'000;
  constexpr std::size_t kMostBytes = std::size_t{8} << 20;
  if (is_frame()) {
    return std::move(read_frame({}, std::vector{col}, kMostRows).texts.front());
  }
  std::vector<std::string> cells;
  Records records(body_.substr(0, line_end(body_, kMostBytes)), head_.delimiter);
  for (std::string_view record; std::ssize(cells) < kMostRows && records.next(record);) {
    Fields fields(record, head_.delimiter);
    for (Index before = 0; before < col && !fields.done(); ++before) {
      fields.next();
    }
    cells.push_back(fields.done() ? "" : text_of(fields.next()));
  }
  return cells;
}

std::vector<Index> Table::record_rows() const {
  std::vector<Index> rows;
  Records records(body_, head_.delimiter);
  Index row = 0;
  for (std::string_view record; records.next(record);) {
    rows.resize(row + records.empty_records(), kNoRow);
    rows.push_back(row++);
  }
  rows.resize(row + records.empty_records(), kNoRow);
  return rows;
}

Index Table::line_of(std::string_view record) const {
  Index line = 1;
  for (const char* at = file_.data.data(); at < record.data(); ++at) {
    line += *at == '\n' || (*at == '\r' && at[1] != '\n') ? 1 : 0;
  }
  return line;
}

std::string Table::describe_column(Index col) const {
  return has_header() && !names_[col].empty()
             ? fmt::format("column {} ({})", col + 1, shown(names_[col]))
             : fmt::format("column {}", col + 1);
}

std::string Table::describe() const {
  return fmt::format(
      "{}{}; {}{}",
      width() == 1 ? "one column" : fmt::format("separated by {}", name_of(head_.delimiter)),
      style_.decimal == ',' ? ", with decimal commas" : "",
      has_header() ? "the first row names the columns" : "no header",
      head_.preamble.lines > 0 ? fmt::format("; skipped {} line(s) above it", head_.preamble.lines)
                               : "");
}

}  // namespace viewfold::io
