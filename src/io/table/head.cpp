// Finds the delimiter, and where the table starts.
#include "io/table/head.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "archive/text.hpp"
#include "base/fail.hpp"

namespace viewfold::io {
namespace {

constexpr Index kMostColumns = 2'000'000;
constexpr std::size_t kLongestLine = std::size_t{128} << 20;
constexpr Index kTrialRows = 40;
constexpr Index kTrialFields = 12;

/// How the first rows look when cut at one delimiter.
struct Trial {
  char delimiter = kNoDelimiter;
  Index rows = 0;
  Index split_rows = 0;
  Index numbers = 0;
  std::set<std::string_view> first_fields;

  [[nodiscard]] bool splits() const { return split_rows > 0 && 2 * split_rows >= rows; }
};

Trial try_delimiter(std::string_view text, char delimiter) {
  Trial trial{.delimiter = delimiter};
  Records records(text, delimiter);
  for (std::string_view record; trial.rows < kTrialRows && records.next(record); ++trial.rows) {
    Index count = 0;
    for (Fields fields(record, delimiter); !fields.done() && count < kTrialFields; ++count) {
      const std::string_view cell = fields.next().text;
      trial.numbers += parse_any_feature(cell) ? 1 : 0;
      if (count == 0) {
        trial.first_fields.insert(cell);
      }
    }
    trial.split_rows += count > 1 ? 1 : 0;
  }
  return trial;
}

char find_delimiter(std::string_view text, std::optional<char> decimal) {
  text = text.substr(0, std::size_t{16} << 20);
  std::optional<Trial> best;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    Trial trial = try_delimiter(text, delimiter);
    if (delimiter == ',' && trial.splits() && (best || decimal == ',')) {
      // Cutting numbers at their decimal commas makes more of them, and proves nothing.
      const Index uncut = best ? best->numbers : try_delimiter(text, kSpaces).numbers;
      if (2 * uncut >= trial.rows) {
        continue;
      }
    }
    if (trial.splits() && (!best || trial.numbers > best->numbers)) {
      best = std::move(trial);
    }
  }
  if (best && best->numbers > 0) {
    return best->delimiter;
  }
  // Spaces also occur inside labels such as "stage 2", which start alike.
  const Trial spaces = try_delimiter(text, kSpaces);
  const bool aligned =
      spaces.numbers > spaces.rows || (!best && std::ssize(spaces.first_fields) == spaces.rows);
  if (spaces.splits() && aligned) {
    return kSpaces;
  }
  return best ? best->delimiter : kNoDelimiter;
}

HeadRow split(std::string_view record, char delimiter) {
  HeadRow row{.record = record};
  for (Fields fields(record, delimiter); !fields.done();) {
    if (row.width() == kMostColumns) {
      fail("it has more columns than the limit of {}; save it as .npy", kMostColumns);
    }
    row.fields.push_back(fields.next());
  }
  row.field_count = row.width();
  while (!row.fields.empty() && row.fields.back().text.empty()) {
    row.fields.pop_back();
  }
  return row;
}

/// Of most rows. Some of those may end in missing values.
Index usual_width(const std::vector<HeadRow>& rows) {
  const std::span later = std::span(rows).subspan(rows.size() / 2);
  std::map<Index, Index> counts;
  for (const HeadRow& row : later) {
    ++counts[row.field_count];
  }
  const Index usual = std::max_element(counts.rbegin(), counts.rend(), [](auto& a, auto& b) {
                        return a.second < b.second;
                      })->first;
  Index width = 0;
  for (const HeadRow& row : later) {
    width = std::max(width, row.field_count == usual ? row.width() : 0);
  }
  return width;
}

Index count_numbers(const HeadRow& row) {
  return std::count_if(row.fields.begin(), row.fields.end(),
                       [](const Field& field) { return parse_any_feature(field.text); });
}

/// Cells that neither are a number nor stand for a missing one.
Index count_words(const HeadRow& row) {
  return std::count_if(row.fields.begin(), row.fields.end(), [](const Field& field) {
    return !parse_any_feature(field.text) && !is_missing_number(field.text);
  });
}

/// R's write.table gives the column of row names no heading, so its header is one cell short.
bool is_short_header(const Head& head) {
  const std::vector<HeadRow>& rows = head.rows;
  if (rows[0].field_count != head.width - 1 || count_numbers(rows[0]) > 0 || rows.size() < 3) {
    return false;
  }
  const bool row_names =
      !parse_any_feature(rows[1].cell(0)) || rows[1].record.starts_with('"') ||
      (rows[1].cell(0) == "1" && rows.back().cell(0) == std::to_string(rows.size() - 1));
  const bool alike = count_numbers(rows[1]) == count_numbers(rows[2]) ||
                     count_words(rows[1]) == count_words(rows[2]);
  return row_names && alike && is_mostly_distinct(head, 1, 0);
}

/// A title, a remark or a row of group names. Only a row that names the columns shows that what
/// stands above it is no sample.
bool is_title(const HeadRow& row, const HeadRow& below, Index width) {
  const auto filled = [](const HeadRow& of) {
    return std::count_if(of.fields.begin(), of.fields.end(),
                         [](const Field& field) { return !field.text.empty(); });
  };
  if (width < 2 || filled(row) >= width || count_numbers(row) > 1 ||
      parse_any_feature(row.cell(0))) {
    return false;
  }
  if (2 * count_words(below) > filled(below)) {
    // A header above rows of text may lack only the name of its first column.
    return filled(row) < width - 1 || (!row.cell(0).empty() && row.field_count != width - 1) ||
           (count_numbers(below) == 0 && width > 2 && !row.cell(0).empty());
  }
  return row.field_count == 1 && (width > 2 || below.record.find('.') != std::string_view::npos);
}

/// A first sample with missing values looks like a title, but has no header below it.
void drop_titles(Head& head) {
  if (head.rows.size() < 2 || !is_title(head.rows[0], head.rows[1], head.width)) {
    return;
  }
  Head rest = head;
  while (rest.rows.size() > 1 && is_title(rest.rows[0], rest.rows[1], rest.width) &&
         !is_short_header(rest)) {
    rest.rows.erase(rest.rows.begin());
    ++rest.preamble.lines;
  }
  if (rest.rows.size() < head.rows.size() &&
      (head.rows[0].field_count < head.width || guess_header(rest) != HeaderGuess::no)) {
    head = std::move(rest);
  }
}

}  // namespace

Index head_rows_for(Index width) {
  constexpr Index kCells = 4000;
  constexpr Index kFewest = 8;  // a very wide table still shows a few rows
  return std::clamp((kCells + width - 1) / std::max<Index>(width, 1), kFewest, Index{200});
}

Head read_head(std::string_view text, std::optional<char> decimal) {
  const std::string_view start = text.substr(0, kLongestLine);
  if (text.size() > kLongestLine && start.find('\n') == std::string_view::npos &&
      start.find('\r') == std::string_view::npos) {
    fail("its first line is longer than the limit of {} MiB", kLongestLine >> 20);
  }
  const Preamble preamble = take_preamble(text);
  Head head{.delimiter = find_delimiter(text, decimal), .preamble = preamble};
  Records records(text, head.delimiter);
  Index annotations = preamble.annotation_rows;
  Index widest = 1;
  for (std::string_view record;
       std::ssize(head.rows) < head_rows_for(widest) && records.next(record);) {
    if (records.in_quotes()) {
      fail("a quote is never closed, in the row that starts {}", archive::shown(record));
    }
    if (head.rows.size() == 1 && annotations > 0) {
      --annotations;
    } else {
      widest = std::max(widest, head.rows.emplace_back(split(record, head.delimiter)).field_count);
    }
  }
  if (head.rows.empty()) {
    fail("it is empty");
  }
  head.width = usual_width(head.rows);
  drop_titles(head);
  return head;
}

}  // namespace viewfold::io
