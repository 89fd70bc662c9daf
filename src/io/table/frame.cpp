// A Table over typed columns. Its head is their first rows as text, so that the rules for names,
// keys and features are those of every table.
#include "io/table/frame.hpp"

#include <algorithm>
#include <cmath>

#include "io/gather.hpp"
#include "io/table/table.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

/// Column `col` of `numbers`, which are those of `source` or some of them.
std::vector<std::string> number_texts(const Matrix& numbers, Index col, const View& source) {
  std::vector<std::string> texts;
  texts.reserve(numbers.rows());
  for (Index row = 0; row < numbers.rows(); ++row) {
    const double value = numbers(row, col);
    if (std::isnan(value)) {
      texts.emplace_back();
    } else {
      texts.push_back(source.is_float32() ? fmt::format("{}", static_cast<float>(value))
                                          : fmt::format("{}", value));
    }
  }
  return texts;
}

std::vector<std::string> cells_of(const Frame& frame, Index col, Index most) {
  const Frame::Column& column = frame.columns[col];
  const Index rows = std::min(most, frame.numbers.rows());
  if (column.number >= 0) {
    const View own = keep_columns(frame.numbers, {column.number}).row_range(0, rows);
    return number_texts(own.to_dense(), 0, own);
  }
  std::vector<std::string> texts = split_texts(column.texts.data, rows);
  if (std::ssize(texts) != rows) {
    fail("column {} is shorter than the others", col + 1);
  }
  return texts;
}

}  // namespace

std::vector<std::string> split_texts(std::string_view texts, Index most) {
  std::vector<std::string> items;
  while (!texts.empty() && std::ssize(items) < most) {
    const std::string_view text = texts.substr(0, texts.find('\0'));
    texts.remove_prefix(std::min(text.size() + 1, texts.size()));
    const bool plain = std::all_of(text.begin(), text.end(),
                                   [](unsigned char byte) { return byte > ' ' && byte < 0x80; });
    items.push_back(plain && !text.starts_with('\'') ? std::string(text)
                                                     : text_of({.text = trimmed(text)}));
  }
  return items;
}

Table::Table(std::shared_ptr<const Frame> frame, const LoadOptions& options)
    : frame_(std::move(frame)),
      spelling_(options.spelling),
      header_guess_(frame_->headings.empty() ? HeaderGuess::no : HeaderGuess::yes),
      names_(frame_->headings) {
  if (frame_->numbers.rows() == 0) {
    fail("it has no rows");
  }
  head_.width = std::ssize(frame_->columns);
  const Index rows = std::min(head_rows_for(head_.width), frame_->numbers.rows());
  const Matrix numbers = frame_->numbers.row_range(0, rows).to_dense();
  const auto texts = std::make_shared<std::vector<std::vector<std::string>>>(head_.width);
  head_.rows.resize(rows + (has_header() ? 1 : 0), {.field_count = head_.width});
  for (Index col = 0; col < head_.width; ++col) {
    const Index number = frame_->columns[col].number;
    std::vector<std::string>& cells = (*texts)[col];
    cells =
        number < 0 ? cells_of(*frame_, col, rows) : number_texts(numbers, number, frame_->numbers);
    if (has_header()) {
      cells.insert(cells.begin(), names_[col]);
    }
    for (std::size_t row = 0; row < cells.size(); ++row) {
      head_.rows[row].fields.push_back({.text = cells[row]});
    }
  }
  file_.owner = texts;
  head_.rows[0].record = head_.rows[0].cell(0);
  columns_ = profile_columns(head_, has_header() ? 1 : 0, head_.width);
  for (Index col = 0; col < head_.width; ++col) {
    if (frame_->columns[col].number < 0) {
      columns_[col].kind = ColumnKind::text;
    } else if (!columns_[col].numeric()) {
      columns_[col].kind = ColumnKind::real;
    }
  }
}

Cells Table::read_frame(std::span<const Index> number_columns, std::span<const Index> text_columns,
                        Index most_texts) const {
  Cells cells{.rows = frame_->numbers.rows()};
  std::vector<Index> places;
  for (const Index col : number_columns) {
    if (places.emplace_back(frame_->columns[col].number) < 0) {
      fail("{} holds text, not numbers; choose other columns", describe_column(col));
    }
  }
  cells.numbers = places.empty() ? Matrix(cells.rows, 0) : keep_columns(frame_->numbers, places);
  for (const Index col : text_columns) {
    cells.texts.push_back(cells_of(*frame_, col, most_texts));
  }
  return cells;
}

}  // namespace viewfold::io
