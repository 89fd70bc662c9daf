// Pairs the rows of the views and the labels: by name where they have names, else by position.
#include <algorithm>
#include <unordered_map>

#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

using RowByName = std::unordered_map<std::string_view, Index>;

RowByName index_names(const Loading& loading, const Rows& part) {
  RowByName rows(part.names.size());
  std::set<std::string_view> repeated;
  for (Index row = 0; row < part.count; ++row) {
    if (part.names[row].empty()) {
      fail("{}: sample {} has no name; name it, or pass {} to pair rows by position", part.origin,
           row + 1, loading.spell("row_names", "no"));
    }
    if (!rows.emplace(part.names[row], row).second) {
      repeated.insert(part.names[row]);
    }
  }
  if (!repeated.empty()) {
    std::vector<std::string> names;
    std::transform(repeated.begin(), repeated.end(), std::back_inserter(names), shown);
    fail(
        "{}: these sample names are repeated: {}; make them unique, or pass {} to pair rows by "
        "position, with {} if they name subjects",
        part.origin, listed(names), loading.spell("row_names", "no"),
        loading.spell("groups", "COLUMN"));
  }
  return rows;
}

void require_samples(const Loading& loading, const Rows& owner, const Rows& other,
                     const RowByName& others_rows) {
  std::vector<std::string> missing;
  for (const std::string& name : owner.names) {
    if (!others_rows.contains(name)) {
      missing.push_back(shown(name));
    }
  }
  if (std::ssize(missing) == owner.count) {
    fail(
        "{} and {} share no sample name ({} against {}); pass {} if samples are columns, or {} to "
        "pair rows by position",
        owner.origin, other.origin, shown(owner.names.front()), shown(other.names.front()),
        loading.spell("transpose", "yes"), loading.spell("row_names", "no"));
  }
  if (!missing.empty() && loading.options.join == Join::exact) {
    fail("{} lacks {} sample(s) of {}: {}; add them, or pass {} to keep the shared samples",
         other.origin, missing.size(), owner.origin, listed(missing),
         loading.spell("join", "inner"));
  }
}

std::vector<std::string> join_named(Loading& loading, const std::vector<Rows*>& named) {
  const Rows& first = *named.front();
  std::vector<RowByName> rows{index_names(loading, first)};
  if (std::all_of(named.begin() + 1, named.end(),
                  [&](const Rows* part) { return part->names == first.names; })) {
    return first.names;
  }
  for (std::size_t part = 1; part < named.size(); ++part) {
    rows.push_back(index_names(loading, *named[part]));
    require_samples(loading, first, *named[part], rows.back());
    require_samples(loading, *named[part], first, rows.front());
  }
  std::vector<std::string> shared = first.names;
  std::erase_if(shared, [&](const std::string& name) {
    return std::any_of(rows.begin(), rows.end(),
                       [&](const RowByName& part) { return !part.contains(name); });
  });
  if (shared.empty()) {
    fail("no sample is in all of the files");
  }
  for (std::size_t at = 0; at < named.size(); ++at) {
    Rows& part = *named[at];
    if (part.names != shared) {
      for (const std::string& name : shared) {
        part.order.push_back(rows[at].at(name));
      }
      loading.notes.push_back(fmt::format("{}: matched by sample name; {} of its {} rows are used",
                                          part.origin, shared.size(), part.count));
    }
  }
  return shared;
}

void require_same_count(const Loading& loading, const Rows& first, const Rows& other) {
  if (first.count == other.count) {
    return;
  }
  const std::vector<PendingView>& pending = loading.pending;
  const bool same_widths =
      pending.size() > 1 && pending[0].view.rows() != pending[1].view.rows() &&
      std::all_of(pending.begin(), pending.end(), [&](const PendingView& input) {
        return input.view.cols() == pending[0].view.cols();
      });
  std::string advice = "every view and every list of labels needs one row per sample";
  if (std::abs(first.count - other.count) == 1) {
    advice += fmt::format(
        "; look for a row of totals or a blank row, and pass {} or {} if a first "
        "row was misread",
        loading.spell("header", "yes"), loading.spell("header", "no"));
  } else if (same_widths || pending[0].view.cols() == other.count) {
    advice += fmt::format("; pass {} if samples are {}",
                          loading.spell("transpose", pending[0].transposed ? "no" : "yes"),
                          pending[0].transposed ? "rows" : "columns");
  }
  fail("{} has {} samples, but {} has {}; {}", first.origin, first.count, other.origin, other.count,
       advice);
}

/// A column that two tables share, such as a time or a visit, shows whether position pairs them.
/// Tables that share many headings measure the same things twice, and may agree by chance.
void require_shared_columns_agree(const Loading& loading, const PendingView& one,
                                  const PendingView& other) {
  constexpr std::size_t kMostShared = 3;
  const std::vector<std::string>& names = other.view.feature_names;
  std::vector<std::pair<Index, Index>> shared;
  for (Index col = 0; col < std::min(kEdgeColumns, std::ssize(one.view.feature_names)); ++col) {
    if (const auto found = std::find(names.begin(), names.end(), one.view.feature_names[col]);
        found != names.end()) {
      shared.emplace_back(col, found - names.begin());
    }
  }
  if (shared.size() > kMostShared || shared.size() == names.size()) {
    return;
  }
  for (const auto& [own, theirs] : shared) {
    Vector first = one.view.take_columns(std::vector{own}).to_dense();
    Vector second = other.view.take_columns(std::vector{theirs}).to_dense();
    const Index moved = (first.array() != second.array()).count();
    std::sort(first.begin(), first.end());
    std::sort(second.begin(), second.end());
    if (moved >= 8 && first == second) {
      fail(
          "{} and {} hold the same values of {} in different orders; pass {} if it names the "
          "samples, sort the files "
          "alike, or pass {} to pair rows by position",
          one.rows.origin, other.rows.origin, shown(names[theirs]),
          loading.spell("key", names[theirs]), loading.spell("row_names", "no"));
    }
  }
}

/// Gives each part the names of its file. Returns a file's row numbers, if one has only those.
std::vector<std::string> take_names(Loading& loading, const std::vector<Rows*>& parts) {
  std::vector<std::string> row_numbers;
  for (Rows* part : parts) {
    const FileRows* rows = loading.rows_of(part->file);
    if (rows != nullptr && rows->names.empty() && rows->empty_line > 0) {
      fail(
          "{}: line {} has only empty cells; rows without names go by position, so it is a sample "
          "with missing values. Fill it in, remove it from every file, or name the samples",
          part->file->path, rows->empty_line);
    }
    if (rows != nullptr && rows->key && std::ssize(rows->names) == part->count) {
      loading.notes.push_back("sample names: " + rows->identifiers[*rows->key].origin);
      (rows->key_is_row_number ? row_numbers : part->names) = rows->names;
    }
  }
  return row_numbers;
}

}  // namespace

std::vector<std::string> join(Loading& loading, const std::vector<Rows*>& parts) {
  const std::vector<std::string> row_numbers = take_names(loading, parts);
  std::vector<Rows*> named = parts;
  std::erase_if(named, [](const Rows* part) { return part->names.empty(); });
  std::vector<std::string> names = named.empty() ? row_numbers : join_named(loading, named);
  const bool rearranged = std::any_of(named.begin(), named.end(),
                                      [](const Rows* part) { return !part->order.empty(); });
  for (const Rows* part : parts) {
    if (!rearranged) {
      require_same_count(loading, *parts.front(), *part);
    } else if (part->names.empty()) {
      fail(
          "{} has no sample names, and the files that have them differ in their rows, so it is not "
          "clear which it follows; give it a first column of names",
          part->origin);
    }
  }
  const PendingView& first = loading.pending.front();
  for (const PendingView& input : loading.pending) {
    if ((first.rows.names.empty() || input.rows.names.empty()) && &input != &first &&
        !loading.options.row_names) {
      require_shared_columns_agree(loading, first, input);
    }
  }
  return names;
}

}  // namespace viewfold::io
