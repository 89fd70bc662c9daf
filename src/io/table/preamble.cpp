#include "io/table/preamble.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "io/table/cells.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

constexpr std::string_view kDelimiters = ",;|\t";

void skip_blank_lines(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
}

/// Enough of the first line to tell what it is.
std::string_view line_start(std::string_view text) {
  return text.substr(0, line_end(text.substr(0, 4096), 0));
}

std::string_view after_line(std::string_view text) {
  text.remove_prefix(line_end(text, 0));
  skip_blank_lines(text);
  return text;
}

std::vector<std::string_view> first_cells(std::string_view text) {
  const std::string_view line = line_start(text);
  const std::size_t mark = line.find_first_of(kDelimiters);
  std::vector<std::string_view> cells;
  for (Fields fields(line, mark == std::string_view::npos ? ',' : line[mark]); !fields.done();) {
    cells.push_back(fields.next().text);
  }
  return cells;
}

/// "#id,a,b" is a header and "#1,0.5,2" a sample; "# made on Monday, at ten" is neither.
bool is_comment(std::string_view line) {
  if (line.starts_with('#')) {
    return line.starts_with("# ") || line.starts_with("##") ||
           line.find_first_of(kDelimiters) == std::string_view::npos;
  }
  const bool from_geo = line.size() > 1 && std::isalpha(static_cast<unsigned char>(line[1])) != 0 &&
                        (line[0] == '!' || (line[0] == '^' && line.find(" = ") < line.size()));
  return from_geo || line.starts_with("```") || line.starts_with("sep=") ||
         line.starts_with("\"sep=");
}

/// Whether a header follows the lines that start with #, which then only describe its columns.
bool header_follows(std::string_view text) {
  constexpr int kLongestBlock = 200;
  for (int line = 0; line < kLongestBlock && text.starts_with('#'); ++line) {
    text = after_line(text);
  }
  const std::vector<std::string_view> cells = first_cells(text);
  if (text.starts_with('#') || cells.front().empty() || has_digit(cells.front())) {
    return false;
  }
  return means_sample_names(cells.front()) || means_feature_names(cells.front()) ||
         (std::none_of(cells.begin(), cells.end(), parse_any_feature) &&
          std::none_of(cells.begin(), cells.end(), is_missing) &&
          has_digit(first_cells(after_line(text)).front()));
}

/// GCT gives its version, and then its numbers of rows, of columns and of their annotations.
Preamble take_gct_sizes(std::string_view& text) {
  Preamble preamble{.lines = 2, .samples_are_columns = true, .annotation_columns = 1};
  text = after_line(text);
  const std::vector<std::string_view> sizes = first_cells(text);
  const auto size = [&](std::size_t at) {
    return static_cast<Index>(std::clamp(parse_number(sizes[at], {}).value_or(0), 0.0, 1e6));
  };
  if (sizes.size() >= 4 && !sizes[2].empty()) {
    preamble.annotation_columns = size(2);
    preamble.annotation_rows = size(3);
  }
  text = after_line(text);
  return preamble;
}

}  // namespace

Preamble take_preamble(std::string_view& text) {
  if (const std::string_view first = trimmed(line_start(text));
      first == "#1.2" || first == "#1.3") {
    return take_gct_sizes(text);
  }
  Preamble preamble;
  skip_blank_lines(text);
  const bool block = text.starts_with('#') && header_follows(text);
  for (; is_comment(line_start(text)) || (block && text.starts_with('#')); ++preamble.lines) {
    preamble.samples_are_columns =
        text.starts_with("!series_matrix_table_begin") || text.starts_with("!dataset_table_begin");
    text = after_line(text);
  }
  return preamble;
}

std::string_view table_text(std::string_view text) {
  text.remove_prefix(text.starts_with("\uFEFF") ? 3 : 0);
  const std::string_view filled = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  for (const std::string_view end :
       {"\n```", "\n!series_matrix_table_end", "\n!dataset_table_end"}) {
    if (filled.ends_with(end)) {
      return filled.substr(0, filled.size() - end.size() + 1);
    }
  }
  return text;
}

}  // namespace viewfold::io
