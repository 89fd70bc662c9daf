// Reads the identifiers of a file, and finds the groups among them.
#include <algorithm>

#include "data/dense.hpp"
#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

/// Such as the text beside its embedding, which is data, and may recur.
bool holds_sentences(const Table& table, Index col) {
  const std::string_view last = table.head().rows.back().cell(col);
  return table.is_frame() && last.find(' ') != last.rfind(' ');
}

bool heads_row_numbers(const Table& table, Index col) {
  const std::vector<HeadRow>& rows = table.head().rows;
  const auto number = [&](Index row) { return parse_number(rows[row].cell(col), {}).value_or(-9); };
  return table.has_header() && means_row_numbers(table.heading(col)) &&
         (number(1) == 0 || number(1) == 1) &&
         number(std::ssize(rows) - 1) == number(1) + static_cast<double>(rows.size() - 2);
}

/// How well a column's heading and first rows suit sample names; 0 if not at all.
int key_rank(const Table& table, Index col) {
  const ColumnKind kind = table.columns()[col].kind;
  const std::string_view heading = table.heading(col);
  const bool text = kind == ColumnKind::text;
  const bool unnamed = col == 0 && table.has_header() && means_row_numbers(heading);
  const bool named = ((text || col == 0) && means_sample_names(heading)) ||
                     (means_identifier(heading) && (col == 0 || means_sample_names(heading)));
  if (!(text || unnamed || named) || kind == ColumnKind::empty || !table.mostly_distinct(col) ||
      (kind == ColumnKind::real && (col > 0 || lower_case(heading) == "index"))) {
    return 0;
  }
  if (heads_row_numbers(table, col)) {
    return 1;
  }
  if (unnamed || named) {
    return means_subject(heading) || !(unnamed || means_sample_names(heading)) ? 3 : 4;
  }
  // In a few rows, classes are distinct too.
  const bool fits = !is_date(table.head().rows.back().cell(col)) && !holds_sentences(table, col);
  return fits && (col == 0 || table.head().rows.size() >= 8) ? 2 : 0;
}

/// Whether a column that is no feature is worth reading.
bool may_identify(const Table& table, Index col, bool alone) {
  const ColumnKind kind = table.columns()[col].kind;
  const std::string_view last = table.head().rows.back().cell(col);
  if (holds_sentences(table, col) && !may_name_subjects(table.heading(col))) {
    return false;
  }
  if (kind == ColumnKind::text && has_digit(last) && !is_date(last)) {
    return true;
  }
  return (kind == ColumnKind::text || kind == ColumnKind::whole) &&
         (may_name_subjects(table.heading(col)) ||
          (!alone && is_near_edge(col, table.width()) && table.mostly_distinct(col)));
}

/// The key first, and then the other columns whose text may identify the rows.
std::vector<Index> columns_to_read(const Table& table, std::optional<Index> key,
                                   const std::vector<Index>& features,
                                   const std::set<Index>& claimed, bool alone) {
  constexpr std::size_t kMostUnhinted = 32;
  std::vector<Index> columns(key ? 1 : 0, key.value_or(0));
  std::vector<bool> is_feature(table.width());
  for (const Index col : features) {
    is_feature[col] = true;
  }
  for (Index col = 0; col < table.width() && table.width() > 1; ++col) {
    const bool spare = !is_feature[col] && columns.size() < kMostUnhinted;
    if (col != key &&
        (may_name_subjects(table.heading(col)) ||
         (!claimed.contains(col) && (spare || (col == 0 && !alone)))) &&
        may_identify(table, col, alone)) {
      columns.push_back(col);
    }
  }
  return columns;
}

Identifier identifier_of(const DataFile& file, const Table& table, Index col,
                         std::vector<std::string> cells) {
  const std::string_view heading = table.heading(col);
  const bool numeric = table.columns()[col].numeric();
  return {.origin = file.path + ", " + table.describe_column(col),
          .heading = std::string(heading),
          .column = col,
          .cells = std::move(cells),
          .numeric = numeric,
          .may_be_measured = numeric && !means_identifier(heading) && key_rank(table, col) == 0};
}

/// Features of distinct whole numbers may be a key too.
void add_features(FileRows& rows, const Table& table, const View& numbers,
                  const std::vector<Index>& features, const std::vector<Index>& known) {
  constexpr Index kMostCells = 100'000;
  Index found = 0;
  for (Index at = 0; at < std::ssize(features); ++at) {
    if (!is_near_edge(at, std::ssize(features)) ||
        std::count(known.begin(), known.end(), features[at]) > 0 ||
        (found >= 4 && found * numbers.rows() > kMostCells)) {
      continue;
    }
    std::vector<std::string> cells;
    for (const double value : distinct_whole_numbers(numbers, at)) {
      cells.push_back(fmt::format("{}", value));
    }
    if (!cells.empty()) {
      rows.identifiers.push_back(identifier_of(*rows.file, table, features[at], std::move(cells)));
      ++found;
    }
  }
}

const Rows& part_of(const FileRows& rows, const std::vector<Rows*>& parts) {
  return **std::find_if(parts.begin(), parts.end(),
                        [&](const Rows* one) { return one->file == rows.file; });
}

/// In the order of the samples. Those that its file lacks take the same column of another file.
std::vector<std::string> cells_by_sample(const Loading& loading, const std::vector<Rows*>& parts,
                                         const Identifier& identifier, const Rows& part) {
  std::vector<std::string> cells(part.samples());
  const auto fill_from = [&](const Identifier& source, const Rows& rows) {
    for (Index sample = 0; sample < rows.samples(); ++sample) {
      if (rows.row_of(sample) != kNoRow &&
          (&source == &identifier || part.row_of(sample) == kNoRow)) {
        cells[sample] = source.cells[rows.row_of(sample)];
      }
    }
  };
  fill_from(identifier, part);
  for (const FileRows& rows : loading.file_rows) {
    for (const Identifier& other : rows.identifiers) {
      if (!part.order.empty() && !other.heading.empty() &&
          lower_case(other.heading) == lower_case(identifier.heading)) {
        fill_from(other, part_of(rows, parts));
      }
    }
  }
  return cells;
}

/// An empty cell is a subject of its own.
Labels subjects_of(std::vector<std::string> cells, bool numeric) {
  std::vector<double> numbers;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (const auto number = numeric ? parse_number(cells[row], {}) : std::nullopt) {
      numbers.push_back(*number);
    } else if (is_missing(cells[row])) {
      cells[row] = fmt::format("(row {})", row + 1);
    }
  }
  return numbers.size() == cells.size() && !is_code(cells.front()) ? Labels::from_numbers(numbers)
                                                                   : Labels::from_text(cells);
}

/// An identifier that repeats.
struct Subjects {
  const Identifier* identifier;
  const Rows* part;
  Labels values;
  bool are_subjects = false;  ///< and not categories
};

/// Rows that went by position are mispaired if two files list the same identifiers in other orders.
void require_same_order(const Subjects& one, const Subjects& other) {
  const std::string& heading = one.identifier->heading;
  const bool alike =
      (one.are_subjects && other.are_subjects) ||
      (one.values.class_count() >= 5 && !heading.empty() && !means_category(heading) &&
       lower_case(heading) == lower_case(other.identifier->heading));
  if (alike && one.part != other.part && (one.part->names.empty() || other.part->names.empty()) &&
      one.values.classes == other.values.classes && one.values.codes != other.values.codes) {
    fail(
        "{} and {} list the same values in different orders, and some repeat; give both files a "
        "column of "
        "distinct sample names, or sort them alike",
        one.identifier->origin, other.identifier->origin);
  }
}

/// Then the task is to recognise the subjects, and none can be held out. Measured labels may also
/// differ for every subject, but are not numbered in a row.
bool are_the_classes(const Labels& subjects, const Labels& labels) {
  std::set<std::pair<std::int32_t, std::int32_t>> pairs;
  for (Index row = 0; row < labels.size(); ++row) {
    if (labels.codes[row] != Labels::kUnlabelled) {
      pairs.emplace(subjects.codes[row], labels.codes[row]);
    }
  }
  return !labels.empty() && std::ssize(pairs) == labels.class_count() &&
         (labels.values == subjects.values || !labels.numeric() ||
          (std::ssize(pairs) < labels.size() &&
           labels.values.back() - labels.values.front() + 1 == labels.class_count()));
}

}  // namespace

std::optional<Index> names_column(const Loading& loading, const Table& table,
                                  const std::set<Index>& claimed) {
  if (loading.options.row_names == false) {
    return std::nullopt;
  }
  for (const std::string& name : loading.options.key) {
    if (const auto col = find_column(name, table.width(), table.names())) {
      return col;
    }
  }
  if (loading.options.row_names == true && table.width() > 1 && !claimed.contains(0)) {
    return 0;
  }
  std::optional<Index> best;
  int best_rank = 0;
  for (Index col = 0; col < table.width() && (table.width() > 1 || table.is_frame()); ++col) {
    if (const int rank = key_rank(table, col); rank > best_rank && !claimed.contains(col)) {
      best = col;
      best_rank = rank;
    }
  }
  return best;
}

View read_table(Loading& loading, const DataFile& file, const Table& table,
                const std::vector<Index>& features, const std::set<Index>& claimed) {
  if (loading.rows_of(&file) != nullptr) {
    return std::move(table.read(features, {}).numbers);
  }
  const bool alone = loading.files.all().size() == 1;
  const std::optional<Index> key = names_column(loading, table, claimed);
  const std::vector<Index> columns = columns_to_read(table, key, features, claimed, alone);
  Cells cells = table.read(features, columns);
  View numbers = std::move(cells.numbers);
  FileRows& rows = loading.file_rows.emplace_back(FileRows{
      .file = &file,
      .second_heading = std::string(table.width() > 1 ? table.heading(1) : ""),
      .record_rows = cells.has_empty_records ? table.record_rows() : std::vector<Index>()});
  for (std::size_t at = 0; at < columns.size(); ++at) {
    rows.identifiers.push_back(identifier_of(file, table, columns[at], std::move(cells.texts[at])));
  }
  if (!alone && table.width() > 1 && !numbers.is_sparse()) {
    add_features(rows, table, numbers, features, columns);
  }
  if (key) {
    const Identifier& names = rows.identifiers.front();
    const bool asked = loading.options.row_names || !loading.options.key.empty();
    // The first rows may not show that a patient recurs.
    if (asked || !means_subject(names.heading) ||
        !names_subjects(names.heading, Labels::from_text(names.cells))) {
      rows.key = 0;
      rows.key_is_row_number = !asked && heads_row_numbers(table, *key);
      rows.names = names.cells;
    }
  }
  match_keys(loading, rows);
  return numbers;
}

void add_named_rows(Loading& loading, const Rows& part) {
  if (loading.rows_of(part.file) != nullptr) {
    return;
  }
  FileRows& rows = loading.file_rows.emplace_back(FileRows{.file = part.file, .names = part.names});
  if (!part.names.empty()) {
    rows.key = 0;
    rows.identifiers.push_back({.origin = part.file->path,
                                .heading = "sample",
                                .cells = part.names,
                                .numeric = parse_number(part.names.front(), {}).has_value()});
  }
  const std::set<const Variable*> claimed = loading.claimed_variables();
  for (const Variable& variable : part.file->variables) {
    const std::string name = variable.base_name();
    if (part.count < 2 || variable.length() != part.count || claimed.contains(&variable) ||
        !(means_subject(name) || means_identifier(name))) {
      continue;
    }
    Identifier& identifier =
        rows.identifiers.emplace_back(Identifier{.origin = part.file->origin_of(variable),
                                                 .heading = name,
                                                 .cells = variable.texts,
                                                 .numeric = variable.texts.empty(),
                                                 .variable = &variable});
    const Matrix numbers = identifier.numeric ? variable.numbers.to_dense() : Matrix();
    for (const double number : numbers.reshaped()) {
      identifier.cells.push_back(fmt::format("{}", number));
    }
  }
  match_keys(loading, rows);
}

Labels find_groups(Loading& loading, const std::vector<Rows*>& parts, const Labels& labels) {
  std::vector<Subjects> found;
  for (const FileRows& rows : loading.file_rows) {
    const Rows& part = part_of(rows, parts);
    const Identifier* key = rows.key ? &rows.identifiers[*rows.key] : nullptr;
    for (const Identifier& identifier : rows.identifiers) {
      if (&identifier == key ||
          (identifier.numeric && !may_name_subjects(identifier.heading) && !part.names.empty())) {
        continue;
      }
      Subjects one{.identifier = &identifier,
                   .part = &part,
                   .values = subjects_of(cells_by_sample(loading, parts, identifier, part),
                                         identifier.numeric)};
      one.are_subjects = names_subjects(identifier.heading, one.values);
      if (one.values.class_count() < one.values.size()) {
        found.push_back(std::move(one));
      }
    }
  }
  for (std::size_t at = 0; at < found.size() && loading.options.row_names.value_or(true); ++at) {
    std::for_each(found.begin(), found.begin() + at,
                  [&](const Subjects& earlier) { require_same_order(earlier, found[at]); });
  }
  std::erase_if(found, [&](const Subjects& one) {
    return !one.are_subjects || are_the_classes(one.values, labels);
  });
  if (found.empty() || !loading.options.groups.empty() || loading.model != nullptr) {
    return {};
  }
  Subjects& best = *std::max_element(found.begin(), found.end(), [](const auto& a, const auto& b) {
    return means_subject(a.identifier->heading) < means_subject(b.identifier->heading);
  });
  loading.groups.push_back({.file = best.part->file, .variable = best.identifier->variable});
  loading.notes.push_back(fmt::format(
      "groups: {}, a repeating identifier; no split or fold divides any of its {} groups, unless "
      "you pass {}",
      best.identifier->origin, best.values.class_count(), loading.spell("groups", "none")));
  return std::move(best.values);
}

}  // namespace viewfold::io
