// Which tables hold a sample per column: those whose headings name the other files' samples.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "io/loading.hpp"
#include "io/sample_names.hpp"
#include "io/wording.hpp"
#include "viewfold/model.hpp"

namespace viewfold::io {
namespace {

using NameSet = std::unordered_set<std::string>;

/// The names along both sides of a table.
struct Sides {
  DataFile* file = nullptr;
  NameSet rows;
  NameSet columns;
  std::optional<bool> turned;
};

bool is_numbered_name(const std::string& name) {
  return name.starts_with('X') && parse_position(std::string_view(name).substr(1)).has_value();
}

/// Without 1, 2, 3 and X1, X2, X3, which may count either samples or features.
NameSet name_set(const std::vector<std::string>& names) {
  NameSet set(names.size());
  std::transform(names.begin(), names.end(), std::inserter(set, set.end()), as_r_name);
  set.erase("");
  if (set.contains("X1") && set.contains("X2")) {
    std::erase_if(set, is_numbered_name);
  }
  return set;
}

NameSet row_names_of(const Table& table) {
  constexpr Index kMostColumns = 4;
  NameSet names;
  for (Index col = 0; col < std::min(table.width(), kMostColumns); ++col) {
    const ColumnKind kind = table.columns()[col].kind;
    const bool numbered = kind == ColumnKind::whole && col == 0 &&
                          (table.heading(0).empty() || may_name_subjects(table.heading(0)) ||
                           means_feature_annotation(table.heading(0)));
    if ((kind == ColumnKind::text || numbered) && table.mostly_distinct(col)) {
      names.merge(name_set(table.first_cells(col)));
    }
  }
  return names;
}

Index count_shared(const NameSet& one, const NameSet& other) {
  return std::count_if(one.begin(), one.end(),
                       [&](const auto& name) { return other.contains(name); });
}

/// Files may each lack many samples.
bool overlap(const NameSet& one, const NameSet& other) {
  const Index shared = count_shared(one, other);
  return shared >= 2 && 5 * shared >= std::min(std::ssize(one), std::ssize(other));
}

/// Rows without names go by position, so a few headings that match by chance prove nothing.
bool heads_samples(const Sides& table, const NameSet& samples) {
  const Index shared = count_shared(table.columns, samples);
  return table.rows.empty()
             ? 2 * shared > std::max(std::ssize(table.columns), std::ssize(samples)) &&
                   !is_numbered_name(*table.columns.begin())
             : shared >= 3 && overlap(table.columns, samples);
}

/// Settles the tables that share names with `samples` or with a settled table, and counts them all.
Index settle(std::vector<Sides>& tables, NameSet samples) {
  for (Index before = -1;;) {
    Index settled = 0;
    for (Sides& table : tables) {
      if (!table.turned && overlap(table.rows, samples)) {
        table.turned = false;
      } else if (!table.turned && heads_samples(table, samples)) {
        table.turned = true;
      }
      if (table.turned) {
        const NameSet& own = *table.turned ? table.columns : table.rows;
        samples.insert(own.begin(), own.end());
        ++settled;
      }
    }
    if (std::exchange(before, settled) == settled) {
      return settled;
    }
  }
}

/// What a table's own contents, the options or a model say.
std::optional<bool> evident_turn(const Loading& loading, const Sides& sides) {
  const Table& table = *sides.file->table;
  const auto is_heading = [&](const std::string& name) {
    return find_column(name, table.width(), table.names()).has_value();
  };
  if (!table.has_header() || sides.file->has_matrices ||
      !loading.claimed_columns(*sides.file).empty() ||
      std::any_of(loading.options.key.begin(), loading.options.key.end(), is_heading)) {
    return false;
  }
  if (table.head().preamble.samples_are_columns ||
      (loading.model == nullptr && loading.labels.empty() &&
       means_feature_names(table.heading(0)))) {
    return true;
  }
  for (std::size_t at = 0; loading.model != nullptr && at < loading.model->views.size(); ++at) {
    const NameSet features = name_set(loading.model->views[at].feature_names);
    const bool in_columns = 2 * count_shared(features, sides.columns) > std::ssize(features);
    const bool in_rows = 2 * count_shared(features, sides.rows) >
                         std::min(std::ssize(features), std::ssize(sides.rows));
    if (in_columns || in_rows) {
      return !in_columns;
    }
  }
  return std::nullopt;
}

/// The samples that files of labels and the like name, and those of arrays.
NameSet known_samples(const Loading& loading) {
  NameSet samples;
  for (const DataFile& file : loading.files.all()) {
    if (file.format == FileFormat::table && !file.table) {
      samples.merge(archive::within(
          file.path, [&] { return row_names_of(file.parse(false, loading.options)); }));
    }
    for (const Variable& variable : file.variables) {
      if (means_sample_names(variable.base_name())) {
        samples.merge(name_set(variable.texts));
      }
    }
  }
  return samples;
}

/// Tables of the same features, whose samples are spelled differently, share their headings too.
bool may_all_turn(const std::vector<Sides>& tables, const Sides& first) {
  return first.columns.size() >= 8 &&
         std::all_of(tables.begin(), tables.end(), [&](const Sides& other) {
           return &other == &first ||
                  (!other.rows.empty() && count_shared(other.rows, first.rows) == 0 &&
                   (other.rows.size() != first.rows.size() || other.columns != first.columns));
         });
}

/// With nothing to go by but each other, the reading that ties more of the tables together wins.
void settle_by_each_other(const Loading& loading, std::vector<Sides>& tables) {
  const auto first = std::find_if(tables.begin(), tables.end(), [](const Sides& table) {
    return !table.turned && !table.rows.empty();
  });
  if (first == tables.end()) {
    return;
  }
  std::vector<Sides> others = tables;
  first->turned = false;
  const Index as_rows = settle(tables, {});
  const auto is_turned = [](const Sides& table) { return table.turned == true; };
  const auto rival = std::find_if(tables.begin(), tables.end(), is_turned);
  if (as_rows == std::ssize(tables) && rival == tables.end()) {
    return;
  }
  others[first - tables.begin()].turned = true;
  const Index as_columns = settle(others, {});
  if (as_columns == as_rows && rival != tables.end() &&
      others[rival - tables.begin()].turned == false) {
    fail(
        "the rows of {} are the columns of {}, and the other way round; name the file that holds a "
        "sample per column, as in {}",
        first->file->path, rival->file->path, loading.spell("transpose_only", rival->file->path));
  }
  const bool some_by_rows = std::any_of(others.begin(), others.end(),
                                        [](const Sides& table) { return table.turned == false; });
  if (as_columns > as_rows && (some_by_rows || may_all_turn(tables, *first))) {
    tables = std::move(others);
  }
}

void infer_turns(Loading& loading) {
  const bool by_names = loading.options.row_names.value_or(true) &&
                        (loading.files.all().size() > 1 || loading.model != nullptr);
  std::vector<Sides> tables;
  for (DataFile* file : loading.view_files) {
    if (file->table) {
      Sides& sides = tables.emplace_back(Sides{.file = file});
      if (by_names) {
        sides.rows = archive::within(file->path, [&] { return row_names_of(*file->table); });
        sides.columns = name_set(file->table->names());
      }
      sides.turned = evident_turn(loading, sides);
    }
  }
  const bool any_open =
      std::any_of(tables.begin(), tables.end(), [](const Sides& table) { return !table.turned; });
  if (by_names && any_open) {
    settle(tables, known_samples(loading));
    if (std::none_of(tables.begin(), tables.end(),
                     [](const Sides& table) { return table.turned && !table.rows.empty(); })) {
      settle_by_each_other(loading, tables);
    }
  }
  for (const Sides& table : tables) {
    table.file->transposed =
        table.turned.value_or(means_feature_names(table.file->table->heading(0)));
    if (table.file->transposed) {
      loading.notes.push_back(
          fmt::format("{}: its names show that it holds a sample per column; {} overrides that",
                      table.file->path, loading.spell("transpose", "no")));
    }
  }
}

}  // namespace

void turn_tables(Loading& loading, const std::set<const DataFile*>& named) {
  if (!loading.options.transpose && named.empty()) {
    infer_turns(loading);
    return;
  }
  for (DataFile* file : loading.view_files) {
    file->transposed =
        !file->has_matrices && (loading.options.transpose.value_or(false) || named.contains(file));
  }
}

}  // namespace viewfold::io
