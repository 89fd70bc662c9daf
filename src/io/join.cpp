// Pairs the rows of the views and the labels: by name where they have names, else by position.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "io/loading.hpp"
#include "io/sample_names.hpp"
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

/// Those of `names` that `rows` lacks.
std::vector<std::string> lacking(const std::vector<std::string>& names, const RowByName& rows) {
  std::vector<std::string> missing;
  for (const std::string& name : names) {
    if (!rows.contains(name)) {
      missing.push_back(shown(name));
    }
  }
  return missing;
}

[[noreturn]] void refuse_strangers(const Loading& loading, const Rows& one, const Rows& other) {
  fail(
      "{} and {} share no sample name ({} against {}); spell the names alike, pass {} if samples "
      "are columns ({} for one file), or pass {} to pair rows by position",
      one.origin, other.origin, shown(one.names.front()), shown(other.names.front()),
      loading.spell("transpose", "yes"), loading.spell("transpose_only", "FILE"),
      loading.spell("row_names", "no"));
}

/// A sheet may cover more samples than the views, or fewer. If it does both, names may be misspelt.
void require_same_samples(const Loading& loading, const Rows& first, const RowByName& first_rows,
                          const Rows& other, const RowByName& other_rows) {
  const std::vector<std::string> absent = lacking(first.names, other_rows);
  const std::vector<std::string> extra = lacking(other.names, first_rows);
  const bool is_sheet = other.content != Content::view && other.content != Content::splits;
  if (is_sheet ? absent.empty() || extra.empty() : absent.empty() && extra.empty()) {
    return;
  }
  const auto lacks = [](const Rows& one, const Rows& of, const std::vector<std::string>& names) {
    return names.empty() ? ""
                         : fmt::format("{} lacks {} sample(s) of {}: {}; ", one.origin,
                                       names.size(), of.origin, listed(names));
  };
  fail(
      "{}{}unless names are misspelt, pass {} to keep every sample, with what it lacks as missing, "
      "or {} to keep the shared samples",
      lacks(other, first, absent), lacks(first, other, extra), loading.spell("join", "outer"),
      loading.spell("join", "inner"));
}

/// Refuses a file that has no sample in common with any view. `views` counts those in `named`.
void require_ties(const Loading& loading, const std::vector<Rows*>& named,
                  const std::vector<RowByName>& rows, std::size_t views) {
  for (std::size_t at = 1; at < named.size(); ++at) {
    const auto shares_one = [&](const Rows* view) {
      return view->file != named[at]->file &&
             std::any_of(view->names.begin(), view->names.end(),
                         [&](const std::string& name) { return rows[at].contains(name); });
    };
    if (named[at]->file != named.front()->file &&
        std::none_of(named.begin(), named.begin() + views, shares_one)) {
      refuse_strangers(loading, *named.front(), *named[at]);
    }
  }
  const bool first_is_tied = std::any_of(rows.begin() + 1, rows.begin() + views, [&](auto& other) {
    return lacking(named.front()->names, other).size() < named.front()->names.size();
  });
  if (views > 1 && !first_is_tied) {
    refuse_strangers(loading, *named.front(), *named[1]);
  }
}

/// The modalities of an .h5mu file may hold different cells, and that file spells them alike.
bool are_modalities(const Rows* one, const Rows* other) {
  return one->file != nullptr && other->file != nullptr &&
         one->file->converted_from == other->file->converted_from &&
         lower_case(one->file->converted_from).ends_with(".h5mu");
}

std::vector<std::string> choose_samples(const Loading& loading, const std::vector<Rows*>& named,
                                        const std::vector<RowByName>& rows) {
  const auto holds_a_view = [](const Rows* part) { return part->content == Content::view; };
  const auto views =
      std::max<std::size_t>(1, std::count_if(named.begin(), named.end(), holds_a_view));
  require_ties(loading, named, rows, views);
  const Join join = loading.options.join;
  Rows all = *named.front();
  for (std::size_t at = 1; at < named.size(); ++at) {
    const auto is_new = [&](const std::string& name) {
      return std::none_of(rows.begin(), rows.begin() + at,
                          [&](const RowByName& earlier) { return earlier.contains(name); });
    };
    if (join == Join::inner) {
      std::erase_if(all.names, [&](const std::string& name) { return !rows[at].contains(name); });
    } else if (at < views && (join == Join::outer || are_modalities(&all, named[at]))) {
      std::copy_if(named[at]->names.begin(), named[at]->names.end(), std::back_inserter(all.names),
                   is_new);
    }
  }
  if (all.names.empty()) {
    fail("no sample is in all of the files; pass {} to keep every sample",
         loading.spell("join", "outer"));
  }
  if (join == Join::exact) {
    all.count = std::ssize(all.names);
    const RowByName all_rows = index_names(loading, all);
    for (std::size_t at = 1; at < named.size(); ++at) {
      if (!are_modalities(&all, named[at])) {
        require_same_samples(loading, all, all_rows, *named[at], rows[at]);
      }
    }
  }
  return all.names;
}

/// The views come first in `named`.
std::vector<std::string> join_named(Loading& loading, const std::vector<Rows*>& named) {
  if (std::all_of(named.begin() + 1, named.end(),
                  [&](const Rows* part) { return part->names == named.front()->names; })) {
    // Barcodes repeat where batches were concatenated, which does no harm within one AnnData.
    if (!std::all_of(named.begin(), named.end(), [&](const Rows* part) {
          return part->file == named.front()->file && part->file != nullptr &&
                 part->file->has_matrices;
        })) {
      index_names(loading, *named.front());
    }
    return named.front()->names;
  }
  restore_r_names(loading, named);
  std::vector<RowByName> rows;
  rows.reserve(named.size());
  for (const Rows* part : named) {
    rows.push_back(index_names(loading, *part));
  }
  std::vector<std::string> samples = choose_samples(loading, named, rows);
  for (std::size_t at = 0; at < named.size(); ++at) {
    Rows& part = *named[at];
    if (part.names == samples) {
      continue;
    }
    for (const std::string& name : samples) {
      const auto found = rows[at].find(name);
      part.order.push_back(found == rows[at].end() ? kNoRow : found->second);
    }
    const Index absent = std::count(part.order.begin(), part.order.end(), kNoRow);
    loading.notes.push_back(fmt::format(
        "{}: matched by sample name; {} of its {} rows are used{}", part.origin,
        part.samples() - absent, part.count,
        absent > 0 ? fmt::format(", and it lacks {} of the {} samples", absent, samples.size())
                   : ""));
  }
  return samples;
}

void require_same_count(const Loading& loading, const Rows& first, const Rows& other) {
  if (first.samples() == other.samples()) {
    return;
  }
  const std::vector<PendingView>& pending = loading.pending;
  const bool same_widths =
      pending.size() > 1 && pending[0].view.rows() != pending[1].view.rows() &&
      std::all_of(pending.begin(), pending.end(), [&](const PendingView& input) {
        return input.view.cols() == pending[0].view.cols();
      });
  std::string advice = "every view and every list of labels needs one row per sample";
  if (std::abs(first.samples() - other.samples()) == 1) {
    advice += fmt::format(
        "; look for a row of totals or a blank row, and pass {} or {} if a first "
        "row was misread",
        loading.spell("header", "yes"), loading.spell("header", "no"));
  } else if (same_widths || pending[0].view.cols() == other.count) {
    advice += fmt::format("; pass {} if samples are {}",
                          loading.spell("transpose", pending[0].transposed ? "no" : "yes"),
                          pending[0].transposed ? "rows" : "columns");
  }
  fail("{} has {} samples, but {} has {}; {}", first.origin, first.samples(), other.origin,
       other.samples(), advice);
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
  if (shared.size() > kMostShared || shared.size() == names.size() ||
      one.view.rows() != other.view.rows()) {
    return;
  }
  for (const auto& [own, theirs] : shared) {
    Vector first = one.view.take_columns(std::vector{own}).to_dense();
    Vector second = other.view.take_columns(std::vector{theirs}).to_dense();
    for (Vector* column : {&first, &second}) {
      std::replace_if(
          column->begin(), column->end(), [](double x) { return std::isnan(x); }, HUGE_VAL);
    }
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
    if (rows != nullptr && rows->key && std::ssize(rows->names) == part->count) {
      loading.notes.push_back("sample names: " + rows->identifiers[*rows->key].origin);
      (rows->key_is_row_number ? row_numbers : part->names) = rows->names;
    }
  }
  return row_numbers;
}

/// Among rows that go by position, a record of empty cells is a sample. Those at a table's end
/// count only as far as another file goes.
void place_empty_records(Loading& loading, const std::vector<Rows*>& parts) {
  Index longest = 0;
  for (Rows* part : parts) {
    const FileRows* rows = loading.rows_of(part->file);
    if (rows != nullptr && rows->names.empty() && !rows->record_rows.empty()) {
      part->order = rows->record_rows;
    }
    const auto last = std::find_if(part->order.rbegin(), part->order.rend(),
                                   [](Index row) { return row != kNoRow; });
    longest = std::max(longest, part->samples() - (last - part->order.rbegin()));
  }
  for (Rows* part : parts) {
    part->order.resize(std::min(longest, std::ssize(part->order)));
    if (const Index empty = part->samples() - part->count; empty > 0) {
      loading.notes.push_back(
          fmt::format("{}: {} record(s) of empty cells count as samples, since rows go by position",
                      part->file->path, empty));
    }
  }
}

}  // namespace

std::vector<std::string> join(Loading& loading, const std::vector<Rows*>& parts) {
  const std::vector<std::string> row_numbers = take_names(loading, parts);
  std::vector<Rows*> named = parts;
  std::erase_if(named, [](const Rows* part) { return part->names.empty(); });
  std::vector<std::string> names = named.empty() ? row_numbers : join_named(loading, named);
  const bool rearranged = std::any_of(named.begin(), named.end(),
                                      [](const Rows* part) { return !part->order.empty(); });
  if (!rearranged) {
    place_empty_records(loading, parts);
  }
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
