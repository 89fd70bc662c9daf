// The pass over a table's rows: count them by block, then parse each block straight into its place.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <exception>

#include "base/parallel.hpp"
#include "data/dense.hpp"
#include "io/table/quick_number.hpp"
#include "io/table/table.hpp"
#include "io/wording.hpp"
#include "linalg/large.hpp"

namespace viewfold::io {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{1} << 20;

struct TextBlock {
  std::string_view text;
  Index rows = 0;
  bool in_quotes = false;
  bool has_empty_records = false;
  Index first_row = 0;
  std::exception_ptr error;
};

/// For text with line ends inside quotes, where a cut is only safe when found from the start.
std::vector<TextBlock> cut_in_order(const archive::Bytes& file, std::string_view body,
                                    char delimiter) {
  std::vector<TextBlock> blocks;
  Records records(body, delimiter);
  for (std::string_view record; records.next(record);) {
    if (blocks.empty() || blocks.back().text.size() >= kBlockBytes) {
      checkpoint();
      file.release(body.substr(0, record.data() - body.data()));
      blocks.push_back({.text = record});
    }
    TextBlock& block = blocks.back();
    block.text = body.substr(block.text.data() - body.data(),
                             record.data() - block.text.data() + record.size());
    ++block.rows;
  }
  if (!blocks.empty()) {
    blocks.back().has_empty_records = records.empty_records() > 0;
  }
  return blocks;
}

std::vector<TextBlock> cut_into_blocks(const archive::Bytes& file, std::string_view body,
                                       char delimiter) {
  std::vector<TextBlock> blocks;
  for (std::string_view rest = body; !rest.empty(); rest.remove_prefix(blocks.back().text.size())) {
    blocks.push_back({.text = rest.substr(0, line_end(rest, kBlockBytes))});
    file.release(blocks.back().text);
  }
  parallel_for(std::ssize(blocks), [&](Index index) {
    TextBlock& block = blocks[index];
    Records records(block.text, delimiter);
    Index rows = 0;
    for (std::string_view record; records.next(record);) {
      ++rows;
    }
    block.rows = rows;
    block.has_empty_records = records.empty_records() > 0;
    block.in_quotes = records.in_quotes();
    file.release(block.text);
  });
  const bool cut_in_quotes = std::any_of(blocks.begin(), blocks.end(),
                                         [](const TextBlock& block) { return block.in_quotes; });
  return cut_in_quotes ? cut_in_order(file, body, delimiter) : blocks;
}

}  // namespace

class Table::RowReader {
 public:
  RowReader(const Table& table, std::span<const Index> number_columns,
            std::span<const Index> text_columns, Matrix& numbers, Cells& cells)
      : table_(table), numbers_(numbers), cells_(cells), uses_(table.width()) {
    for (Index col = 0; col < table.width(); ++col) {
      if (table.columns_[col].kind == ColumnKind::empty && !table.has_header()) {
        uses_[col].role = Role::blank;
      }
    }
    for (Index slot = 0; slot < std::ssize(number_columns); ++slot) {
      uses_[number_columns[slot]] = {.role = Role::number, .slot = static_cast<std::int32_t>(slot)};
    }
    for (Index slot = 0; slot < std::ssize(text_columns); ++slot) {
      Use& use = uses_[text_columns[slot]];
      use.role = use.role == Role::number ? Role::both : Role::text;
      use.text_slot = static_cast<std::int32_t>(slot);
    }
  }

  void read(const TextBlock& block) const {
    Records records(block.text, table_.head_.delimiter);
    Index row = block.first_row;
    for (std::string_view record; row < block.first_row + block.rows && records.next(record);) {
      if (records.in_quotes()) {
        fail("line {} opens a quote that is never closed", table_.line_of(record));
      }
      read_row(record, row++);
    }
    if (row != block.first_row + block.rows) {
      fail("it changed while it was being read");
    }
  }

 private:
  enum class Role : std::uint8_t { ignored, blank, number, text, both };
  struct Use {
    Role role = Role::ignored;
    std::int32_t slot = 0;
    std::int32_t text_slot = 0;
  };

  [[gnu::flatten]] void read_row(std::string_view record, Index row) const {
    const char decimal = table_.style_.decimal;
    const bool marks_differ = decimal != table_.head_.delimiter;
    double* numbers = numbers_.data() + (row * numbers_.cols());
    Fields fields(record, table_.head_.delimiter);
    for (const Use& use : uses_) {
      const std::size_t length =
          use.role == Role::number && marks_differ
              ? read_leading_number(fields.rest(), decimal, numbers[use.slot])
              : 0;
      if (length == 0 || !fields.skip(length)) {
        fields = read_field(fields, record, row, &use - uses_.data());
      }
    }
    finish_row(fields, record);
  }

  // These two take `fields` by value, which lets the loop above keep it in registers.
  [[gnu::noinline]] void finish_row(Fields fields, std::string_view record) const {
    while (!fields.done()) {
      if (!fields.next().text.empty()) {
        refuse_width(record);
      }
    }
  }

  [[gnu::noinline]] Fields read_field(Fields fields, std::string_view record, Index row,
                                      Index col) const {
    const Use use = uses_[col];
    if (fields.done() && (use.role == Role::number || table_.columns_[col].numeric())) {
      refuse_width(record);
    }
    const Field field = fields.done() ? Field{} : fields.next();
    if (use.role == Role::text || use.role == Role::both) {
      cells_.texts[use.text_slot][row] = text_of(field);
    }
    if (use.role == Role::number || use.role == Role::both) {
      const auto value = parse_feature(field.text, table_.style_);
      if (!value && !is_missing_number(field.text)) {
        refuse_cell(record, col, field.text);
      }
      numbers_(row, use.slot) = value.value_or(NAN);
    } else if (use.role == Role::blank && !field.text.empty()) {
      fail("line {} has a value in column {}, which is empty in the first rows",
           table_.line_of(record), col + 1);
    }
    return fields;
  }

  [[noreturn, gnu::noinline]] void refuse_width(std::string_view record) const {
    Index count = 0;
    for (Fields fields(record, table_.head_.delimiter); !fields.done(); fields.next()) {
      ++count;
    }
    fail("line {} has {} field(s), but the table has {} columns; mend or remove that line: {}",
         table_.line_of(record), count, table_.width(), shown(record));
  }

  [[nodiscard]] bool holds_a_number(std::string_view record) const {
    for (Fields fields(record, table_.head_.delimiter); !fields.done();) {
      if (parse_any_feature(fields.next().text)) {
        return true;
      }
    }
    return false;
  }

  [[noreturn]] void refuse_cell(std::string_view record, Index col, std::string_view cell) const {
    const Index line = table_.line_of(record);
    const std::string place = fmt::format("line {}, {}", line, table_.describe_column(col));
    const Spelling spelling = table_.spelling_;
    if (numbers_.cols() > 1 && !holds_a_number(record)) {
      fail(
          "line {} holds no numbers: {}; a table has one row of column names and then only "
          "samples, so remove any second heading, row of units or footer",
          line, shown(record));
    }
    if (is_infinite(cell)) {
      fail("{}: the value is not finite ({}); correct it, or write NA if it is unknown", place,
           shown(cell));
    }
    if (parse_any_feature(cell)) {
      fail("{}: the decimal mark of {} is unclear; use one mark throughout, and pass {} or {}",
           place, shown(cell), spell(spelling, "decimal", "."), spell(spelling, "decimal", ","));
    }
    fail("{}: {} is not a plain number; correct it, or choose other columns with FILE:COLUMNS{}",
         place, shown(cell),
         col == 0 ? ", or pass " + spell(spelling, "row_names", "yes") + " if it names a sample"
                  : "");
  }

  const Table& table_;
  Matrix& numbers_;
  Cells& cells_;
  std::vector<Use> uses_;
};

Cells Table::read(std::span<const Index> number_columns,
                  std::span<const Index> text_columns) const {
  if (is_frame()) {
    return read_frame(number_columns, text_columns, frame_->numbers.rows());
  }
  std::vector<TextBlock> blocks = cut_into_blocks(file_, body_, head_.delimiter);
  Cells cells;
  for (TextBlock& block : blocks) {
    block.first_row = std::exchange(cells.rows, cells.rows + block.rows);
    cells.has_empty_records = cells.has_empty_records || block.has_empty_records;
  }
  require_memory(static_cast<double>(cells.rows) *
                     static_cast<double>(number_columns.size_bytes() +
                                         (text_columns.size() * sizeof(std::string))),
                 fmt::format("a table of {} rows and {} columns", cells.rows, width()));
  Matrix numbers = large_matrix(cells.rows, std::ssize(number_columns));
  cells.texts.resize(text_columns.size());
  for (std::vector<std::string>& column : cells.texts) {
    column.resize(cells.rows);
  }

  const RowReader reader(*this, number_columns, text_columns, numbers, cells);
  Stage stage("reading", std::ssize(blocks));
  // The fault to report is the file's first, whichever thread meets one first.
  std::atomic<Index> failed = std::ssize(blocks);
  parallel_for(std::ssize(blocks), [&](Index index) {
    try {
      if (index < failed) {
        reader.read(blocks[index]);
      }
    } catch (const InputError&) {
      blocks[index].error = std::current_exception();
      failed = index;
    }
    file_.release(blocks[index].text);
    stage.advance();
  });
  for (const TextBlock& block : blocks) {
    if (block.error) {
      std::rethrow_exception(block.error);
    }
  }
  cells.numbers = std::move(numbers);
  return cells;
}

}  // namespace viewfold::io
