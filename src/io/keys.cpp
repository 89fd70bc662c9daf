// Finds the key that two files share: columns of distinct values that hold the same set.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "io/loading.hpp"
#include "io/sample_names.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

/// An identifier without repeats.
struct KeyCandidate {
  FileRows* rows;
  const Identifier* identifier;
  std::vector<std::pair<std::uint64_t, Index>> hashes;  ///< each cell's, with its row; sorted
  bool is_run = false;    ///< holds 0 to n - 1 or 1 to n, as any ranking does too
  bool is_index = false;  ///< numbers that pandas or R wrote as row names
  bool in_order = false;
};

/// How much a match says; only the strongest ones count.
enum class Evidence : std::uint8_t {
  heading,          ///< the first columns are named alike, but their values differ
  index_and_other,  ///< one side is a table's index
  indexes,          ///< both sides are
  runs,             ///< one side counts from 0 or 1
  named_runs,       ///< likewise, under the same heading
  values            ///< names, or numbers that two files would not share by design
};

struct KeyMatch {
  const KeyCandidate* own;
  const KeyCandidate* other;
  std::vector<Index> partners;  ///< per own row, the other file's row, or -1
  Index shared = 0;
  bool in_place = false;  ///< whether it pairs all rows by position
  Evidence evidence = Evidence::values;
};

std::optional<KeyCandidate> as_candidate(FileRows& rows, const Identifier& identifier) {
  KeyCandidate candidate{.rows = &rows, .identifier = &identifier};
  std::vector<double> numbers;
  for (const std::string& cell : identifier.cells) {
    // 007 and 7.0 are 7, and A-1 is A.1, since spreadsheets, pandas and R rewrite them.
    const auto number =
        identifier.numeric && cell.size() <= 15 ? parse_number(cell, {}) : std::nullopt;
    candidate.hashes.emplace_back(number
                                      ? std::bit_cast<std::uint64_t>(numbers.emplace_back(*number))
                                      : std::hash<std::string>()(as_r_name(cell)),
                                  std::ssize(candidate.hashes));
  }
  std::sort(candidate.hashes.begin(), candidate.hashes.end());
  const auto tie = [](const auto& a, const auto& b) { return a.first == b.first; };
  if (std::adjacent_find(candidate.hashes.begin(), candidate.hashes.end(), tie) !=
      candidate.hashes.end()) {
    return std::nullopt;
  }
  if (!numbers.empty() && numbers.size() == identifier.cells.size()) {
    const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
    candidate.is_run = (*least == 0 || *least == 1) && *most - *least + 1 == std::ssize(numbers);
    candidate.is_index = !identifier.may_be_measured && means_row_numbers(identifier.heading);
    candidate.in_order = std::is_sorted(numbers.begin(), numbers.end());
  }
  return candidate;
}

std::vector<KeyCandidate> candidates_of(FileRows& rows) {
  std::vector<KeyCandidate> candidates;
  for (const Identifier& identifier : rows.identifiers) {
    if (auto candidate = as_candidate(rows, identifier)) {
      candidates.push_back(std::move(*candidate));
    }
  }
  const auto ranks = [](const KeyCandidate& one) {
    return one.is_run && !one.in_order && one.identifier->may_be_measured;
  };
  if (std::count_if(candidates.begin(), candidates.end(), ranks) > 2) {
    std::erase_if(candidates, ranks);
  }
  return candidates;
}

KeyMatch pair_up(const KeyCandidate& own, const KeyCandidate& other) {
  KeyMatch match{
      .own = &own, .other = &other, .partners = std::vector<Index>(own.hashes.size(), -1)};
  match.in_place = own.hashes == other.hashes;
  auto theirs = other.hashes.begin();
  for (const auto& [hash, row] : own.hashes) {
    theirs = std::find_if(theirs, other.hashes.end(),
                          [&hash = hash](const auto& item) { return item.first >= hash; });
    if (theirs != other.hashes.end() && theirs->first == hash) {
      match.partners[row] = theirs->second;
      ++match.shared;
    }
  }
  return match;
}

Evidence evidence_of(const KeyCandidate& own, const KeyCandidate& other, bool same_heading) {
  if (own.is_index || other.is_index) {
    return own.is_index == other.is_index ? Evidence::indexes : Evidence::index_and_other;
  }
  if (own.is_run || other.is_run) {
    return same_heading ? Evidence::named_runs : Evidence::runs;
  }
  return Evidence::values;
}

/// `few_pairs` is whether so few columns are compared that a dozen rows rule out chance.
std::optional<KeyMatch> compare(const Loading& loading, const KeyCandidate& own,
                                const KeyCandidate& other, bool few_pairs) {
  if (own.is_index && other.is_index && own.is_run && other.is_run && own.in_order &&
      other.in_order) {
    return std::nullopt;
  }
  const Identifier& a = *own.identifier;
  const Identifier& b = *other.identifier;
  KeyMatch match = pair_up(own, other);
  const Index fewer = std::min(std::ssize(a.cells), std::ssize(b.cells));
  const Index more = std::max(std::ssize(a.cells), std::ssize(b.cells));
  const bool same_heading = !a.heading.empty() && lower_case(a.heading) == lower_case(b.heading);
  const bool both_first = a.column == 0 && b.column == 0;
  const bool measured = a.may_be_measured || b.may_be_measured;
  const bool exact = match.shared == more;
  // Files may each lack some samples, but dates and measurements overlap by chance too.
  const bool overlap =
      2 * match.shared > (measured && !same_heading ? more : fewer) && !is_date(a.cells.front());
  const bool beyond_chance =
      !measured || fewer >= 30 || (both_first && same_heading) ||
      (exact && few_pairs &&
       (fewer >= 8 || same_heading || (both_first && a.may_be_measured != b.may_be_measured)));
  if (!((exact || overlap) && beyond_chance)) {
    // Tables of other features that start alike were meant to join, and must not go by position.
    match.evidence = Evidence::heading;
    return both_first && same_heading && a.numeric && !own.is_index && loading.model == nullptr &&
                   own.rows->second_heading != other.rows->second_heading
               ? std::optional(match)
               : std::nullopt;
  }
  match.evidence = evidence_of(own, other, same_heading);
  return match;
}

[[noreturn]] void refuse_keys(const Loading& loading, const std::vector<KeyMatch>& matches) {
  std::vector<std::string> pairs;
  for (const KeyMatch& match : matches) {
    pairs.push_back(match.other->identifier->origin + " with " + match.own->identifier->origin);
  }
  fail(
      "it is not clear what pairs the rows: {}{}; name the column of sample names with {}, or "
      "pass {} to pair rows by position",
      matches.size() == 1 ? "their position, or " : "", fmt::join(pairs, ", or "),
      loading.spell("key", "COLUMN"), loading.spell("row_names", "no"));
}

/// The best of the strongest matches with one file, which must all pair the rows alike.
std::optional<KeyMatch> choose(const Loading& loading, std::vector<KeyMatch> matches) {
  const auto rank = [](const KeyMatch& match) {
    return std::tuple(match.evidence, match.shared, !match.own->identifier->may_be_measured);
  };
  const KeyMatch best = *std::max_element(matches.begin(), matches.end(),
                                          [&](auto& a, auto& b) { return rank(a) < rank(b); });
  std::erase_if(matches, [&](const KeyMatch& match) {
    return match.evidence != best.evidence || match.other->rows != best.other->rows;
  });
  for (const KeyMatch& match : matches) {
    if (!std::equal(match.partners.begin(), match.partners.end(), best.partners.begin(),
                    [](Index a, Index b) { return a == b || a < 0 || b < 0; })) {
      refuse_keys(loading, matches);
    }
  }
  const Identifier& a = *best.own->identifier;
  const Identifier& b = *best.other->identifier;
  const auto amid_features = [](const Identifier& one) {
    return one.may_be_measured && one.column > 0;
  };
  const bool may_be_ranks = (best.own->is_run || best.other->is_run) &&
                            best.evidence != Evidence::named_runs &&
                            (amid_features(a) || amid_features(b));
  if (may_be_ranks && !best.in_place) {
    refuse_keys(loading, matches);
  }
  // Files that share many columns, in the same order, share features.
  const bool shared_features = best.in_place && a.may_be_measured && matches.size() > 2;
  return may_be_ranks || shared_features ? std::nullopt : std::optional(best);
}

void adopt(const KeyCandidate& candidate) {
  FileRows& rows = *candidate.rows;
  rows.key = candidate.identifier - rows.identifiers.data();
  rows.names = candidate.identifier->cells;
  rows.key_is_row_number = false;
  rows.matched = true;
}

/// Whether the two files' own keys leave nothing to decide.
bool settled(const FileRows& one, const FileRows& other) {
  if (!one.key || !other.key || one.key_is_row_number || other.key_is_row_number) {
    return false;
  }
  const auto rivals = [](const FileRows& rows) {
    return std::count_if(rows.identifiers.begin(), rows.identifiers.end(), [](const auto& column) {
      return !column.numeric || !means_row_numbers(column.heading);
    });
  };
  const auto text_key = [](const FileRows& rows) { return !rows.identifiers[*rows.key].numeric; };
  return text_key(one) && text_key(other) && rivals(one) == 1 && rivals(other) == 1;
}

/// Gives the rows the names of their partners.
void rename_by(const KeyMatch& match, FileRows& rows) {
  const FileRows& other = *match.other->rows;
  if (!other.matched) {
    adopt(*match.other);
  }
  adopt(*match.own);
  // The other file may be tied to a third by another column, whose names then hold for all.
  const bool same_key =
      other.key == static_cast<std::size_t>(match.other->identifier - other.identifiers.data());
  for (std::size_t row = 0; row < rows.names.size(); ++row) {
    if (const Index partner = match.partners[row]; partner >= 0) {
      // The join restores the names that R rewrote, for all files at once.
      if (rows.names[row] != other.names[partner] &&
          as_r_name(rows.names[row]) != as_r_name(other.names[partner])) {
        rows.names[row] = other.names[partner];
      }
    } else if (!same_key) {
      rows.names[row].insert(0, match.own->identifier->heading + ' ');
    }
  }
}

}  // namespace

void match_keys(Loading& loading, FileRows& rows) {
  std::list<std::vector<KeyCandidate>> others;
  for (FileRows& other : loading.file_rows) {
    if (&other == &rows) {
      break;
    }
    if (!loading.options.row_names && loading.options.key.empty() && !settled(rows, other)) {
      others.push_back(candidates_of(other));
    }
  }
  const std::vector<KeyCandidate> own =
      others.empty() ? std::vector<KeyCandidate>() : candidates_of(rows);
  std::vector<KeyMatch> matches;
  for (const std::vector<KeyCandidate>& theirs : others) {
    for (const KeyCandidate& one : own) {
      for (const KeyCandidate& other : theirs) {
        if (auto match = compare(loading, one, other, own.size() * theirs.size() <= 25)) {
          matches.push_back(std::move(*match));
        }
      }
    }
  }
  const std::optional<KeyMatch> match =
      matches.empty() ? std::nullopt : choose(loading, std::move(matches));
  if (match) {
    rename_by(*match, rows);
  }
}

}  // namespace viewfold::io
