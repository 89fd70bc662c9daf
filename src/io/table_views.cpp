// Which of a table's columns are names, which are features, and which are left out.
#include <algorithm>
#include <cmath>

#include "data/dense.hpp"
#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

std::string_view name_of(const Table& table, Index col) {
  return table.has_header() ? std::string_view(table.names()[col]) : std::string_view();
}

/// Whole numbers under a name that we do not know are a key if every table starts with them, or if
/// the model has all the columns but this one.
bool first_column_is_key(const Loading& loading, const Table& table) {
  if (!table.has_header()) {
    return false;
  }
  const std::vector<std::string>& names = table.names();
  if (loading.model != nullptr) {
    return std::any_of(loading.model->views.begin(), loading.model->views.end(),
                       [&](const ViewModel& view) {
                         return std::equal(names.begin() + 1, names.end(),
                                           view.feature_names.begin(), view.feature_names.end());
                       });
  }
  return loading.view_files.size() > 1 &&
         std::all_of(loading.view_files.begin(), loading.view_files.end(),
                     [&](const DataFile* file) {
                       return file->table && file->table->width() > 1 &&
                              name_of(*file->table, 0) == names[0] &&
                              file->table->columns()[0].kind == ColumnKind::whole &&
                              file->table->columns()[0].mostly_distinct &&
                              (&*file->table == &table || name_of(*file->table, 1) != names[1]);
                     });
}

bool first_column_names_rows(const Loading& loading, const Table& table) {
  const ColumnProfile& first = table.columns()[0];
  const std::string_view name = name_of(table, 0);
  const bool named = table.has_header() && (name.empty() || means_sample_names(name) ||
                                            (first.mostly_distinct && means_identifier(name)));
  switch (first.kind) {
    case ColumnKind::text:
      return named || first.mostly_distinct;
    case ColumnKind::whole:
      return named || (first.mostly_distinct && first_column_is_key(loading, table));
    case ColumnKind::real:
      return named && first.mostly_distinct && lower_case(name) != "index";
    default:
      return false;
  }
}

void check_header(const Loading& loading, const Table& table) {
  const bool any_numbers =
      std::any_of(table.columns().begin(), table.columns().end(),
                  [](const ColumnProfile& column) { return column.numeric(); });
  if (!any_numbers) {
    fail(
        "it has no rows of numbers, and starts with {}; if it holds labels, give it beside the "
        "views with {}",
        shown(table.head().rows[0].record), loading.spell("labels", "FILE"));
  }
  if (table.header_guess() == HeaderGuess::unsure && !loading.options.header) {
    fail(
        "its first row, {}, could be column names or a sample; pass {} or {}. If the last column "
        "holds labels, also pass {}",
        shown(table.head().rows[0].record), loading.spell("header", "yes"),
        loading.spell("header", "no"), loading.spell("labels", "last"));
  }
}

/// Why a column that the user did not ask for by itself is no feature; empty if it is one.
std::string reason_to_leave_out(const Loading& loading, const Table& table, Index col) {
  const ColumnKind kind = table.columns()[col].kind;
  const std::string_view name = name_of(table, col);
  if (kind == ColumnKind::text) {
    return "text";
  }
  if (kind == ColumnKind::empty && name.empty()) {
    return "empty";
  }
  if (kind == ColumnKind::whole &&
      (means_identifier(name) || (col == 0 && means_sample_names(name)))) {
    return "identifiers";
  }
  if (means_label_column(name)) {
    return "looks like labels; use them with " + loading.spell("labels", name);
  }
  return {};
}

std::vector<Index> feature_columns(Loading& loading, const DataFile& file,
                                   const std::string& selector, std::optional<Index> names) {
  const Table& table = *file.table;
  const std::set<Index> claimed = loading.claimed_columns(file);
  std::vector<Index> features;
  std::vector<std::string> left_out;
  for (const Index col : selector.empty()
                             ? index_run(0, table.width())
                             : select_columns(selector, table.width(), table.names())) {
    std::string reason = selector.empty() ? reason_to_leave_out(loading, table, col) : "";
    if (col == names || claimed.contains(col)) {
      reason = col == names ? "sample names" : "labels, groups or splits";
      if (selector.empty()) {
        continue;
      }
    }
    if (reason.empty()) {
      features.push_back(col);
    } else {
      left_out.push_back(fmt::format("{}: {}", table.describe_column(col), reason));
    }
  }
  if (!left_out.empty()) {
    loading.notes.push_back(fmt::format("{}: ignored {}", file.path, listed(left_out)));
  }
  if (features.empty()) {
    fail("no column of numbers is left for a view{}",
         left_out.empty() ? "" : "; " + listed(left_out));
  }
  return features;
}

/// Where a table of labels was pasted beside one of features, both headers count from 0.
void check_last_column(const Loading& loading, const Table& table,
                       const std::vector<Index>& features) {
  const Index last = table.width() - 1;
  if (table.has_header() && last > 1 && features.back() == last &&
      parse_position(table.names()[last]) &&
      table.names()[last] == table.names()[features.front()] && features.front() != last) {
    fail(
        "its last column repeats the name {}, so it may hold labels; pass {}, or choose the "
        "features with FILE:1-{} or FILE:1-{}",
        shown(table.names()[last]), loading.spell("labels", "last"), last, last + 1);
  }
}

bool last_row_is_sum(const Matrix& numbers) {
  const Index above = numbers.rows() - 1;
  if (above < 3 || numbers.size() < 12 || (numbers.row(above).array() != 0).count() == 0) {
    return false;
  }
  bool beyond_chance = false;  // a 1 above and a 1 below add up too
  for (Index col = 0; col < numbers.cols(); ++col) {
    const auto values = numbers.col(col).head(above).array();
    if (std::abs(values.sum() - numbers(above, col)) > 1e-6 * std::abs(numbers(above, col))) {
      return false;
    }
    beyond_chance = beyond_chance || (values != 0).count() >= 3;
  }
  return beyond_chance;
}

void check_totals(const Piece& piece, const Matrix& numbers) {
  const std::vector<std::string>& names = piece.rows.names;
  if ((names.size() > 1 && means_total(names.back())) || last_row_is_sum(numbers)) {
    fail("its last row holds totals, not a sample; remove it");
  }
}

}  // namespace

std::optional<Index> names_column(const Loading& loading, const DataFile& file) {
  const Table& table = *file.table;
  const std::set<Index> claimed = loading.claimed_columns(file);
  if (const auto asked = loading.options.row_names) {
    return *asked ? std::optional<Index>(0) : std::nullopt;
  }
  if (table.width() < 2) {
    return std::nullopt;
  }
  if (!claimed.contains(0) && first_column_names_rows(loading, table)) {
    return 0;
  }
  std::vector<Index> distinct_texts;
  for (Index col = 1; col < table.width(); ++col) {
    const ColumnProfile& column = table.columns()[col];
    const std::string_view name = name_of(table, col);
    if (claimed.contains(col)) {
      continue;
    }
    if (means_sample_names(name) &&
        (column.kind == ColumnKind::text ||
         (column.kind == ColumnKind::whole && means_identifier(name)))) {
      return col;
    }
    if (column.mostly_distinct) {
      distinct_texts.push_back(col);
    }
  }
  // In a few rows, classes are distinct too.
  return distinct_texts.size() == 1 && table.head().rows.size() >= 8
             ? std::optional(distinct_texts.front())
             : std::nullopt;
}

Piece table_piece(Loading& loading, const DataFile& file, const std::string& selector) {
  const Table& table = *file.table;
  check_header(loading, table);
  const bool transposed = loading.options.transpose.value_or(false);
  const std::optional<Index> names = names_column(loading, file);
  loading.notes.push_back(
      fmt::format("{}: {}{}", file.path, table.describe(),
                  names ? fmt::format("; {} names the rows", table.describe_column(*names)) : ""));
  const std::vector<Index> features =
      feature_columns(loading, file, transposed ? "" : selector, names);
  if (selector.empty()) {
    check_last_column(loading, table, features);
  }

  Cells cells = table.read(features, names ? std::vector{*names} : std::vector<Index>{});
  Piece piece{.rows = {.origin = selector.empty() ? file.path : file.path + ':' + selector},
              .file = &file,
              .columns = transposed ? selector : "",
              .transposed = transposed};
  if (names) {
    piece.rows.names = std::move(cells.texts.front());
  }
  check_totals(piece, cells.numbers);
  piece.view = std::move(cells.numbers);
  std::vector<std::string> feature_names;
  for (std::size_t at = 0; table.has_header() && at < features.size(); ++at) {
    feature_names.push_back(table.names()[features[at]]);
  }
  if (transposed) {
    piece.view = piece.view.transposed();
    std::swap(feature_names, piece.rows.names);
  }
  piece.view.feature_names = std::move(feature_names);
  return piece;
}

}  // namespace viewfold::io
