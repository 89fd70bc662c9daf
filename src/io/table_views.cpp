// Which of a table's columns are names, which are features, and which are left out.
#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_set>

#include "data/dense.hpp"
#include "io/gather.hpp"
#include "io/loading.hpp"
#include "io/wording.hpp"
#include "model/needed_columns.hpp"

namespace viewfold::io {
namespace {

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

/// Whether a heading shows that its column is no feature of the model. Empty if no view of the
/// model has all of its columns among `headings`.
std::function<bool(std::string_view)> unknown_to(const Model* model,
                                                 const std::vector<std::string>& headings) {
  if (model == nullptr) {
    return {};
  }
  const auto stem = [](std::string_view name) {
    return lower_case(name.substr(0, name.find_last_not_of("0123456789") + 1)) + '#';
  };
  std::unordered_set<std::string> present;
  std::transform(headings.begin(), headings.end(), std::inserter(present, present.end()),
                 lower_case);
  std::unordered_set<std::string> known;
  for (const ViewModel& view : model->views) {
    const std::vector<std::string>& names = view.feature_names;
    if (!names.empty() && std::ranges::all_of(needed_columns(*model, view), [&](Index col) {
          return present.contains(lower_case(names[col]));
        })) {
      std::transform(names.begin(), names.end(), std::inserter(known, known.end()), lower_case);
      known.insert(stem(names.back()));  // V1 to V9 are not V1 to V5 with others beside them
    }
  }
  if (known.empty()) {
    return {};
  }
  return [stem, known = std::move(known)](std::string_view name) {
    return !known.contains(lower_case(name)) && !(has_digit(name) && known.contains(stem(name)));
  };
}

/// Why a column that the user did not ask for is no feature; empty if it may be one.
std::string reason_to_leave_out(const Loading& loading, const Table& table, Index col) {
  const ColumnKind kind = table.columns()[col].kind;
  const std::string_view name = table.heading(col);
  if (kind == ColumnKind::text) {
    return "text";
  }
  if (kind == ColumnKind::empty &&
      (name.empty() || means_sample_names(name) || means_identifier(name))) {
    return "empty";
  }
  if (kind == ColumnKind::whole &&
      (means_identifier(name) ||
       (col == 0 && table.has_header() && (name.empty() || means_sample_names(name))))) {
    return "identifiers";
  }
  if (means_date(name)) {
    return "dates";
  }
  return means_label_column(name)
             ? "looks like labels; use them with " + loading.spell("labels", name)
             : "";
}

/// Columns that are left out, each with the reason.
using LeftOut = std::map<Index, std::string>;

/// Takes them out of `columns`, and says so.
void leave_out(Loading& loading, const std::string& origin, std::vector<Index>& columns,
               const LeftOut& reasons, const auto& describe) {
  std::vector<std::string> items;
  for (const auto& [col, reason] : reasons) {
    items.push_back(fmt::format("{}: {}", describe(col), reason));
  }
  std::erase_if(columns, [&](Index col) { return reasons.contains(col); });
  if (columns.empty()) {
    fail("no column of numbers is left for a view{}", items.empty() ? "" : "; " + listed(items));
  }
  if (!items.empty()) {
    loading.notes.push_back(fmt::format("{}: ignored {}", origin, listed(items)));
  }
}

/// Sets `table_columns`, by the headings and the first rows.
void choose_columns(Loading& loading, PendingView& input, const std::string& selector,
                    std::optional<Index> names) {
  const DataFile& file = *input.rows.file;
  const Table& table = *file.table;
  const std::set<Index> claimed = loading.claimed_columns(file);
  const auto is_taken = [&](Index col) { return col == names || claimed.contains(col); };
  const auto unknown = unknown_to(input.transposed ? nullptr : loading.model, table.names());
  std::vector<Index>& columns = input.table_columns;
  if (selector.empty()) {
    columns = index_run(0, table.width());
    std::erase_if(columns, is_taken);
  } else {
    columns = select_columns(selector, table.width(), table.names());
  }
  LeftOut reasons;
  for (const Index col : columns) {
    std::string reason;
    if (is_taken(col)) {
      reason = col == names ? "sample names" : "labels, groups, splits or covariates";
    } else if (selector.empty() && unknown) {
      reason = unknown(table.heading(col)) ? "not in the model" : "";
    } else if (selector.empty()) {
      reason = reason_to_leave_out(loading, table, col);
    }
    if (!reason.empty()) {
      reasons.emplace(col, reason);
    }
  }
  input.columns_chosen = input.columns_chosen || unknown;
  leave_out(loading, file.path, columns, reasons,
            [&](Index col) { return table.describe_column(col); });
}

/// Whether the first column rises as wavelengths or probe numbers do, and the second does not.
bool rises(const Table& table) {
  const std::vector<HeadRow>& rows = table.head().rows;
  const auto always = [&](Index col) {
    return std::adjacent_find(rows.begin() + 1, rows.end(), [&](const auto& a, const auto& b) {
             return parse_any_feature(a.cell(col)) >= parse_any_feature(b.cell(col));
           }) == rows.end();
  };
  return rows.size() >= 8 && always(0) && !always(1);
}

/// Where samples are columns, numbers that describe each feature, such as a gene's length, stand
/// before or after the samples.
void drop_feature_annotations(Loading& loading, PendingView& input) {
  const Table& table = *input.rows.file->table;
  std::vector<Index>& columns = input.table_columns;
  const auto numbered = [&](Index col) { return has_digit(table.heading(col)); };
  LeftOut reasons;
  for (const Index col : columns) {
    if (means_feature_annotation(table.heading(col)) || means_total(table.heading(col)) ||
        (col == 0 && table.has_header() && !numbered(0) && rises(table))) {
      reasons.emplace(col, "describes the features");
    }
  }
  leave_out(loading, input.rows.file->path, columns, reasons,
            [&](Index col) { return table.describe_column(col); });
  // Other files would expose a column too many, by their names or their length.
  const bool unchecked = std::all_of(
      loading.files.all().begin(), loading.files.all().end(), [&](const DataFile& file) {
        return file.table && file.table->heading(0) == table.heading(0);
      });
  const auto first = std::find_if(columns.begin(), columns.end(), numbered);
  const auto odd = std::find_if_not(columns.begin(), columns.end(), numbered);
  const bool beside_annotations = table.width() - std::ssize(columns) != 1;
  if (unchecked && beside_annotations && odd != columns.end() && first != columns.end() &&
      std::find_if_not(first, columns.end(), numbered) - first >
          std::max<Index>(3, std::ssize(columns) / 2)) {
    fail(
        "{} is not named like the samples, so it may describe the features; remove it, or give "
        "labels that name the samples, with {}",
        table.describe_column(*odd), loading.spell("join", "inner"));
  }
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

template <class T>
bool last_row_is_sum(const DenseData<T>& numbers) {
  const Index above = numbers.rows - 1;
  if (above < 3 || numbers.rows * numbers.cols < 12) {
    return false;
  }
  bool beyond_chance = false;  // a 1 above and a 1 below add up too
  for (Index col = 0; col < numbers.cols; ++col) {
    const double last = numbers(above, col);
    double sum = 0;
    Index terms = 0;
    for (Index row = 0; row < above && !std::isnan(last); ++row) {
      const double value = std::isnan(numbers(row, col)) ? 0 : numbers(row, col);
      sum += value;
      terms += value != 0 ? 1 : 0;
    }
    if (std::abs(sum - last) > 1e-6 * std::abs(last)) {
      return false;
    }
    beyond_chance = beyond_chance || (terms >= 3 && last != 0);
  }
  return beyond_chance;
}

/// A heading or a footnote among the samples has no values either, but is not named like them.
void check_remarks(const std::vector<std::string>& names, const View& numbers) {
  const auto is_phrase = [](const std::string& name) {
    return name.find(' ') != std::string::npos;
  };
  if (std::ssize(names) != numbers.rows() ||
      4 * std::count_if(names.begin(), names.end(), is_phrase) > std::ssize(names) + 3) {
    return;
  }
  for (Index row = 0; row < numbers.rows(); ++row) {
    if (is_phrase(names[row]) && numbers.row_range(row, 1).to_dense().array().isNaN().all()) {
      fail("the row {} holds no numbers; if it is a heading or a remark, remove it",
           shown(names[row]));
    }
  }
}

void check_rows(const std::vector<std::string>& names, const View& numbers) {
  if (numbers.is_sparse()) {
    return;
  }
  if ((names.size() > 1 && means_total(names.back())) ||
      with_dense(numbers, [](const auto& data) { return last_row_is_sum(data); })) {
    fail("its last row holds totals, not a sample; remove it");
  }
  check_remarks(names, numbers);
}

/// The headings name the samples, and a column may name the features.
void read_transposed(Loading& loading, PendingView& input, std::optional<Index> names) {
  const Table& table = *input.rows.file->table;
  drop_feature_annotations(loading, input);
  if ((!names || table.head().preamble.samples_are_columns) && input.table_columns.front() > 0 &&
      loading.options.row_names.value_or(true)) {
    names = 0;
  }
  if (const Index last = table.width() - 1; !names && loading.options.row_names.value_or(true) &&
                                            table.columns()[last].kind == ColumnKind::text &&
                                            table.mostly_distinct(last)) {
    names = last;
  }
  Cells cells =
      table.read(input.table_columns, std::vector<Index>(names ? 1 : 0, names.value_or(0)));
  cells.texts.resize(1);
  const View numbers = std::move(cells.numbers);
  check_rows(cells.texts.front(), numbers);
  input.view = numbers.transposed();
  input.view.feature_names = std::move(cells.texts.front());
  for (const Index col : table.has_header() ? input.table_columns : std::vector<Index>()) {
    input.rows.names.push_back(table.names()[col]);
  }
  input.table_columns.clear();
}

/// What the headings and values of a joined view show to be no features.
LeftOut non_features(const Loading& loading, const PendingView& input, const Labels& labels) {
  View view = input.view;
  view.feature_names.resize(view.cols());
  LeftOut reasons;
  const auto unknown = unknown_to(input.transposed ? loading.model : nullptr, view.feature_names);
  for (Index col = 0; input.transposed && col < view.cols(); ++col) {
    const std::string& name = view.feature_names[col];
    if (unknown ? unknown(name) : means_label_column(name)) {
      reasons.emplace(col, unknown ? "not in the model" : "looks like labels");
    }
  }
  // A few new rows may show any pattern, so the model has the last word.
  if (unknown ||
      (loading.model != nullptr &&
       std::any_of(loading.model->views.begin(), loading.model->views.end(),
                   [&](const ViewModel& one) { return one.feature_count() == view.cols(); }))) {
    return reasons;
  }
  const FileRows& rows = *loading.rows_of(input.rows.file);
  const std::vector<Index>& columns = input.table_columns;
  const auto key =
      std::find(columns.begin(), columns.end(), rows.key ? rows.identifiers[*rows.key].column : -1);
  if (key != columns.end() && columns.size() > 1) {
    reasons.emplace(key - columns.begin(), "sample names");
  }
  for (const auto& [col, reason] : find_non_features(view, labels)) {
    // Without headings, a model could not tell the column in new data.
    if (input.view.feature_names.empty() && !reasons.contains(col)) {
      fail("column {} holds {}; choose the features with FILE:COLUMNS",
           (columns.empty() ? col : columns[col]) + 1, reason);
    }
    reasons.emplace(col, reason);
  }
  return reasons;
}

}  // namespace

PendingView table_view(Loading& loading, const DataFile& file, const std::string& selector) {
  const Table& table = *file.table;
  check_header(loading, table);
  const bool transposed = file.transposed;
  const std::set<Index> claimed = loading.claimed_columns(file);
  const std::optional<Index> names = names_column(loading, table, claimed);
  if (file.converted_from.empty()) {
    loading.notes.push_back(fmt::format("{}: {}", file.path, table.describe()));
  }
  PendingView input{
      .rows = {.origin = selector.empty() ? file.path : file.path + ':' + selector, .file = &file},
      .from_table = true,
      .selector = transposed ? selector : "",
      .columns_chosen = !selector.empty(),
      .transposed = transposed};
  choose_columns(loading, input, transposed ? "" : selector, names);
  if (selector.empty()) {
    check_last_column(loading, table, input.table_columns);
  }
  if (transposed) {
    read_transposed(loading, input, names);
    return input;
  }
  input.view = read_table(loading, file, table, input.table_columns, claimed);
  check_rows(loading.rows_of(&file)->names, input.view);
  for (const Index col : table.has_header() ? input.table_columns : std::vector<Index>()) {
    input.view.feature_names.push_back(table.names()[col]);
  }
  return input;
}

void drop_non_features(Loading& loading, PendingView& input, const Labels& labels,
                       const std::multimap<std::string, const Labels*>& annotations) {
  const std::vector<std::string>& names = input.view.feature_names;
  LeftOut reasons = input.columns_chosen ? LeftOut() : non_features(loading, input, labels);
  for (Index col = 0; !annotations.empty() && !input.view.is_sparse() && col < std::ssize(names);
       ++col) {
    const auto copied = annotations.find(lower_case(names[col]));
    if (copied != annotations.end() && !names[col].empty() &&
        follows_classes(input.view, col, *copied->second)) {
      reasons.emplace(col,
                      copied->second == &labels ? "a copy of the labels" : "a copy of the groups");
    }
  }
  std::vector<Index> kept = index_run(0, input.view.cols());
  leave_out(loading, input.rows.origin, kept, reasons, [&](Index col) {
    return input.transposed ? "row " + (names.empty() ? std::to_string(col + 1) : shown(names[col]))
                            : input.rows.file->table->describe_column(input.table_columns[col]);
  });
  if (!reasons.empty()) {
    const std::string name = input.view.name;
    input.view = keep_columns(input.view, kept);
    input.view.name = name;
  }
}

}  // namespace viewfold::io
