// Reads labels, groups and splits.
#include <algorithm>

#include "data/dense.hpp"
#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

/// The sample names in a table of labels, groups or splits. Bare numbers are names only where the
/// views have such names.
std::optional<Index> key_column(const Loading& loading, const Table& table,
                                const std::vector<Index>& chosen = {}) {
  std::vector<Index> columns = index_run(0, table.width() > 1 ? table.width() : 0);
  std::erase_if(columns,
                [&](Index col) { return std::count(chosen.begin(), chosen.end(), col) > 0; });
  for (const Index col : table.has_header() ? columns : std::vector<Index>()) {
    const std::string& name = table.names()[col];
    if (means_sample_names(name) || (col == 0 && (name.empty() || means_identifier(name)))) {
      return col;
    }
  }
  const std::string_view last_key = table.head().rows.back().cell(0);
  const bool views_named =
      std::any_of(loading.pieces.begin(), loading.pieces.end(), [&](const Piece& piece) {
        const std::vector<std::string>& names = piece.rows.names;
        return !names.empty() && (loading.options.join == Join::inner ||
                                  std::count(names.begin(), names.end(), last_key) > 0);
      });
  const bool few_rows = table.head().rows.size() < 5;  // then codes may look distinct too
  for (const Index col : columns) {
    const ColumnProfile& column = table.columns()[col];
    if (column.mostly_distinct &&
        (column.kind == ColumnKind::text ||
         (column.kind == ColumnKind::whole && views_named && (!few_rows || table.width() == 2)))) {
      return col;
    }
  }
  return std::nullopt;
}

std::vector<std::string> read_column(const Table& table, Index col) {
  return std::move(table.read({}, std::vector{col}).texts.front());
}

/// Text says nothing about a header, but the views do: by their samples' names, or their number.
bool has_header(const Loading& loading, const DataFile& file, const Table& bare) {
  const bool plainly = bare.header_guess() == HeaderGuess::yes;
  if (plainly && bare.width() > 1) {
    return true;
  }
  const std::optional<Index> key = key_column(loading, bare);
  const std::vector<std::string> cells = read_column(bare, key.value_or(0));
  for (const Piece& piece : loading.pieces) {
    if (const std::vector<std::string>& names = piece.rows.names; key && !names.empty()) {
      return std::find(names.begin(), names.end(), cells.front()) == names.end() &&
             (bare.header_guess() != HeaderGuess::no || loading.options.header.value_or(false));
    }
  }
  const bool recurs = std::count(cells.begin(), cells.end(), cells.front()) > 1;
  const bool is_number = parse_any_feature(cells.front()).has_value();
  if (std::ssize(cells) == loading.pieces.front().rows.count + 1) {
    return (!recurs && !is_number) || loading.options.header.value_or(false);
  }
  const std::string stem = lower_case(std::filesystem::path(file.path).stem().string());
  return cells.size() > 1 && !recurs && !is_number &&
         (plainly || (cells.front().size() > 3 && stem.ends_with(lower_case(cells.front()))));
}

/// Text that cannot be what is looked for: the same in every row, or no word for a split.
bool is_remark(const Table& table, Index col, bool one_column) {
  if (table.columns()[col].kind != ColumnKind::text) {
    return false;
  }
  const std::vector<std::string> cells = read_column(table, col);
  return std::all_of(cells.begin(), cells.end(), [&](const std::string& cell) {
    return one_column ? cell == cells.front()
                      : lower_case(cell) != "train" && lower_case(cell) != "test";
  });
}

std::vector<Index> value_columns(const Table& table, std::optional<Index> key, bool one_column) {
  constexpr std::size_t kMostChecked = 100;  // each check is a pass over the file
  std::vector<Index> columns = index_run(0, table.width());
  std::erase(columns, key.value_or(-1));
  if (columns.size() > 1 && columns.size() <= kMostChecked) {
    std::erase_if(columns, [&](Index col) {
      return table.columns()[col].kind == ColumnKind::empty || is_remark(table, col, one_column);
    });
  }
  if (columns.empty()) {
    fail("it has no column of values");
  }
  if (!one_column || columns.size() == 1) {
    return columns;
  }
  std::vector<std::string> candidates;
  std::vector<Index> named;
  for (const Index col : columns) {
    candidates.push_back(table.describe_column(col));
    if (table.has_header() && means_labels(table.names()[col])) {
      named.push_back(col);
    }
  }
  if (named.size() != 1) {
    fail("it has several columns to choose from: {}; name one, as FILE:COLUMN", listed(candidates));
  }
  return named;
}

Values read_columns(const DataFile& file, const Table& table, std::vector<Index> columns,
                    std::optional<Index> key) {
  Values values{.rows = {.origin = file.path}, .style = table.number_style(), .parse_texts = true};
  if (columns.size() == 1) {
    values.rows.origin += ", " + table.describe_column(columns.front());
    values.heading = table.has_header() ? table.names()[columns.front()] : "";
  }
  const std::size_t count = columns.size();
  const auto key_at = std::find(columns.begin(), columns.end(), key) - columns.begin();
  if (key && key_at == std::ssize(columns)) {
    columns.push_back(*key);
  }
  Cells cells = table.read({}, columns);
  values.rows.count = cells.rows;
  if (key) {
    values.rows.names = cells.texts[key_at];
  }
  cells.texts.resize(count);
  values.texts = std::move(cells.texts);
  return values;
}

bool is_one_row(const Table& table) {
  return table.head().rows.size() == 1 && table.head().rows.front().width() > 2;
}

Values read_row(const DataFile& file, const Table& table) {
  Values values{.rows = {.origin = file.path, .count = table.head().rows.front().width()},
                .texts = {{}},
                .style = table.number_style(),
                .parse_texts = true};
  for (const Field& field : table.head().rows.front().fields) {
    values.texts.front().push_back(text_of(field));
  }
  return values;
}

Values read_own_table(const Loading& loading, const Annotation& annotation, bool one_column) {
  const DataFile& file = *annotation.file;
  const Table bare(file.bytes, false, loading.options);
  if (one_column && is_one_row(bare) && loading.pieces.front().rows.count > 1) {
    return read_row(file, bare);
  }
  const std::string& selector = annotation.selector;
  const bool by_name =
      !selector.empty() && selector != "last" && !parse_position(selector.substr(0, 1));
  const Table table(file.bytes, by_name || has_header(loading, file, bare), loading.options);
  const std::vector<Index> columns =
      selector.empty() ? value_columns(table, key_column(loading, table), one_column)
                       : select_columns(selector, table.width(), table.names());
  const std::optional<Index> key = key_column(loading, table, columns);
  Values values = read_columns(file, table, columns, key);
  if (!loading.options.row_names.value_or(true)) {
    values.rows.names.clear();
  }
  return values;
}

Values read_variable(const Loading& loading, const DataFile& file, const Variable& variable,
                     bool one_column) {
  if (!variable.unusable.empty()) {
    fail("{} holds neither numbers nor text", variable.describe());
  }
  Values values{.rows = {.origin = file.origin_of(variable), .count = std::ssize(variable.texts)}};
  if (variable.numbers.absent()) {
    values.texts = {variable.texts};
  } else {
    values.numbers = by_sample(variable, loading.pieces.front().rows.count);
    values.rows.count = values.numbers.rows();
  }
  if (one_column && is_one_hot(values.numbers)) {
    const Index classes = values.numbers.cols();
    const Vector from_one = Vector::LinSpaced(classes, 1, static_cast<double>(classes));
    values.numbers =
        Matrix((values.numbers.array().rowwise() * from_one.transpose().array()).rowwise().sum());
  }
  const Variable* names = find_sample_names(file.variables, values.rows.count);
  if (names != nullptr && loading.options.row_names.value_or(true)) {
    values.rows.names = names->texts;
  }
  return values;
}

}  // namespace

std::set<Index> possible_lengths(const Loading& loading, const Annotation& annotation) {
  if (const Variable* variable = annotation.variable) {
    return {std::max({variable->length(), variable->numbers.rows(), variable->numbers.cols()})};
  }
  return archive::within(annotation.file->path, [&] {
    const Table table(annotation.file->bytes, false, loading.options);
    const Index rows = is_one_row(table) ? table.width() : table.read({}, {}).rows;
    return std::set{rows, rows - 1};
  });
}

Values read_annotation(const Loading& loading, const Annotation& annotation, bool one_column) {
  const DataFile& file = *annotation.file;
  return archive::within(file.path, [&] {
    if (file.table && loading.options.transpose.value_or(false)) {
      fail("its columns are samples, so labels, groups and splits need a file of their own");
    }
    Values values = annotation.variable != nullptr
                        ? read_variable(loading, file, *annotation.variable, one_column)
                    : file.table ? read_columns(file, *file.table, annotation.columns,
                                                names_column(loading, file))
                                 : read_own_table(loading, annotation, one_column);
    if (const Index width = std::ssize(values.texts) + values.numbers.cols();
        one_column && width != 1) {
      fail("labels and groups need one value per sample, not {}", width);
    }
    return values;
  });
}

}  // namespace viewfold::io
