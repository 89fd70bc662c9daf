// Reads labels, groups and splits.
#include <algorithm>

#include "data/dense.hpp"
#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

std::vector<std::string> read_column(const Table& table, Index col) {
  return std::move(table.read({}, std::vector{col}).texts.front());
}

/// Without the empty ones at the end.
Index count_records(const std::vector<Index>& rows) {
  return rows.rend() -
         std::find_if(rows.rbegin(), rows.rend(), [](Index at) { return at != kNoRow; });
}

/// Among views that go by position, whose empty records count too.
Index most_samples(const Loading& loading) {
  Index most = 0;
  for (const PendingView& input : loading.pending) {
    const FileRows* rows = loading.rows_of(input.rows.file);
    const bool has_gaps = rows != nullptr && rows->names.empty() && !rows->record_rows.empty();
    most = std::max(most, has_gaps ? count_records(rows->record_rows) : input.rows.count);
  }
  return most;
}

/// Text says nothing about a header, but the views do: by their samples' names, or their number.
bool has_header(const Loading& loading, const DataFile& file, const Table& bare) {
  const bool plainly = bare.header_guess() == HeaderGuess::yes;
  if (plainly && bare.width() > 1) {
    return true;
  }
  for (Index col = 0; bare.width() > 1 && col < std::min(bare.width(), kEdgeColumns); ++col) {
    const std::vector<HeadRow>& rows = bare.head().rows;
    const auto is_a_name = [&](const HeadRow& row) {
      const std::string name = archive::composed(row.cell(col)).value_or("");
      return std::any_of(
          loading.file_rows.begin(), loading.file_rows.end(), [&](const auto& other) {
            return std::find(other.names.begin(), other.names.end(), name) != other.names.end();
          });
    };
    if (bare.mostly_distinct(col) && (col == 0 || !bare.columns()[col].numeric()) &&
        std::any_of(rows.begin() + 1, rows.end(), is_a_name)) {
      return !is_a_name(rows.front()) &&
             (bare.header_guess() != HeaderGuess::no || loading.options.header.value_or(false));
    }
  }
  const std::vector<std::string> cells = read_column(bare, 0);
  const bool recurs = std::count(cells.begin(), cells.end(), cells.front()) > 1;
  const bool is_number = parse_any_feature(cells.front()) || is_missing(cells.front());
  const Index samples = most_samples(loading);
  const std::vector<Index> records = bare.record_rows();
  if (count_records(records) == samples + 1 ||
      (count_records(records) <= samples && std::ssize(records) == samples + 1)) {
    return (!recurs && !is_number) || loading.options.header.value_or(false);
  }
  const std::string stem = lower_case(stem_of(file.path));
  return cells.size() > 1 && !recurs && !is_number &&
         (plainly || (cells.front().size() > 3 && stem.ends_with(lower_case(cells.front()))));
}

/// Text that cannot be what is looked for: the same in every row, or no word for a split.
bool is_remark(const Table& table, Index col, bool any_words) {
  if (table.columns()[col].kind != ColumnKind::text) {
    return false;
  }
  const std::vector<std::string> cells = read_column(table, col);
  return std::all_of(cells.begin(), cells.end(), [&](const std::string& cell) {
    return any_words ? cell == cells.front()
                     : lower_case(cell) != "train" && lower_case(cell) != "test";
  });
}

bool is_one_column(Content content) {
  return content == Content::labels || content == Content::groups;
}

std::vector<Index> value_columns(const Table& table, const FileRows& rows, Content content) {
  const bool one_column = is_one_column(content);
  constexpr std::size_t kMostChecked = 100;  // each check is a pass over the file
  std::vector<Index> columns = index_run(0, table.width());
  for (const Identifier& identifier : rows.identifiers) {
    const bool is_key = rows.key && &identifier == &rows.identifiers[*rows.key];
    const bool says_so =
        identifier.heading.empty() ? table.has_header() : means_sample_names(identifier.heading);
    if (is_key || (says_so && columns.size() > 1)) {
      std::erase(columns, identifier.column);
    }
  }
  if (columns.size() > 1 && columns.size() <= kMostChecked) {
    std::erase_if(columns, [&](Index col) {
      return table.columns()[col].kind == ColumnKind::empty ||
             is_remark(table, col, content != Content::splits);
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

Values read_columns(const DataFile& file, const Table& table, const std::vector<Index>& columns) {
  Cells cells = table.read({}, columns);
  Values values{.rows = {.origin = file.path, .file = &file, .count = cells.rows},
                .texts = std::move(cells.texts),
                .style = table.number_style(),
                .parse_texts = true};
  if (columns.size() == 1) {
    values.rows.origin += ", " + table.describe_column(columns.front());
  }
  for (const Index col : table.has_header() ? columns : std::vector<Index>()) {
    values.headings.push_back(table.names()[col]);
  }
  for (Index at = 0; table.is_frame() && at < std::ssize(columns); ++at) {
    if (table.columns()[columns[at]].kind == ColumnKind::text) {
      values.categories.insert(at);
    }
  }
  return values;
}

bool is_one_row(const Table& table) {
  return !table.is_frame() && table.head().rows.size() == 1 &&
         table.head().rows.front().width() > 2;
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

Values read_own_table(Loading& loading, const Annotation& annotation, Content content) {
  const DataFile& file = *annotation.file;
  const Table bare = file.parse(false, loading.options);
  if (is_one_column(content) && is_one_row(bare) && loading.pending.front().rows.count > 1) {
    return read_row(file, bare);
  }
  const std::string& selector = annotation.selector;
  const bool by_name =
      !selector.empty() && selector != "last" && !parse_position(selector.substr(0, 1));
  const Table table =
      file.parse(by_name || bare.is_frame() || has_header(loading, file, bare), loading.options);
  const std::vector<Index> chosen = selector.empty()
                                        ? std::vector<Index>()
                                        : select_columns(selector, table.width(), table.names());
  read_table(loading, file, table, {}, {chosen.begin(), chosen.end()});
  return read_columns(
      file, table,
      chosen.empty() ? value_columns(table, *loading.rows_of(&file), content) : chosen);
}

Values read_variable(Loading& loading, const DataFile& file, const Variable& variable,
                     bool one_column) {
  if (!variable.unusable.empty()) {
    fail("{} holds neither numbers nor text", variable.describe());
  }
  Values values{.rows = {.origin = file.origin_of(variable),
                         .file = &file,
                         .count = std::ssize(variable.texts)},
                .headings = {variable.name.empty() ? stem_of(file.path) : variable.base_name()}};
  if (variable.numbers.absent()) {
    values.texts = {variable.texts};
  } else {
    values.numbers = by_sample(variable, loading.pending.front().rows.count);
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
  add_named_rows(loading, values.rows);
  return values;
}

}  // namespace

std::set<Index> possible_lengths(const Loading& loading, const Annotation& annotation) {
  if (const Variable* variable = annotation.variable) {
    return {std::max({variable->length(), variable->numbers.rows(), variable->numbers.cols()})};
  }
  return archive::within(annotation.file->path, [&] {
    const Table table = annotation.file->parse(false, loading.options);
    const Index rows = is_one_row(table) ? table.width() : table.read({}, {}).rows;
    return std::set{rows, rows - 1};
  });
}

Values read_annotation(Loading& loading, const Annotation& annotation, Content content) {
  const DataFile& file = *annotation.file;
  const bool one_column = is_one_column(content);
  return archive::within(file.path, [&] {
    if (file.table && file.transposed) {
      fail("its columns are samples, so labels, groups, splits and covariates need another file");
    }
    Values values = annotation.variable != nullptr
                        ? read_variable(loading, file, *annotation.variable, one_column)
                    : file.table ? read_columns(file, *file.table, annotation.columns)
                                 : read_own_table(loading, annotation, content);
    values.rows.content = content;
    if (const Index width = std::ssize(values.texts) + values.numbers.cols();
        one_column && width != 1) {
      fail("labels and groups need one value per sample, not {}", width);
    }
    return values;
  });
}

}  // namespace viewfold::io
