#include "viewfold/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <string_view>

namespace viewfold {
namespace {

using Row = std::vector<std::string>;
using Escape = std::string (*)(std::string_view);

bool is_control(char letter) { return std::iscntrl(static_cast<unsigned char>(letter)) != 0; }

bool is_inside_word(std::string_view text, std::size_t at) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  return at > 0 && at + 1 < text.size() && is_word(text[at - 1]) && is_word(text[at + 1]);
}

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kSpecial = R"(\|*_[]`~$&#)";
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '<') {
      result += "&lt;";
      continue;
    }
    if (kSpecial.find(letter) != std::string_view::npos &&
        (letter != '_' || !is_inside_word(text, at))) {
      result += '\\';
    }
    result += is_control(letter) ? ' ' : letter;
  }
  return result;
}

std::string latex_text(std::string_view text) {
  // A row that began with [ or * would be read as an argument of the \\ before it.
  static const std::map<std::string_view, std::string_view> kSpecial{{"\\", R"(\textbackslash{})"},
                                                                     {"^", R"(\textasciicircum{})"},
                                                                     {"~", R"(\textasciitilde{})"},
                                                                     {"<", R"(\textless{})"},
                                                                     {">", R"(\textgreater{})"},
                                                                     {"|", R"(\textbar{})"},
                                                                     {"{", R"(\{)"},
                                                                     {"}", R"(\})"},
                                                                     {"$", R"(\$)"},
                                                                     {"&", R"(\&)"},
                                                                     {"#", R"(\#)"},
                                                                     {"_", R"(\_)"},
                                                                     {"%", R"(\%)"},
                                                                     {"[", "{[}"},
                                                                     {"*", "{*}"},
                                                                     {"±", R"($\pm$)"}};
  std::string result;
  while (!text.empty()) {
    const auto found = std::find_if(kSpecial.begin(), kSpecial.end(), [&](const auto& entry) {
      return text.starts_with(entry.first);
    });
    if (found != kSpecial.end()) {
      result += found->second;
    } else {
      result += is_control(text.front()) ? ' ' : text.front();
    }
    text.remove_prefix(found != kSpecial.end() ? found->first.size() : 1);
  }
  return result;
}

/// In terminal columns, found from how much padding fmt gives the text.
std::size_t width_of(std::string_view text) {
  const std::size_t room = (2 * text.size()) + 1;
  return room + text.size() - fmt::formatted_size("{:{}}", text, room);
}

/// The header and the rows, escaped and padded.
std::vector<Row> aligned(const Table& table, Escape escape) {
  std::vector<Row> rows{table.header};
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  for (std::size_t col = 0; col < table.header.size(); ++col) {
    std::size_t width = 3;
    for (Row& row : rows) {
      row.resize(table.header.size());
      row[col] = escape(row[col]);
      width = std::max(width, width_of(row[col]));
    }
    for (Row& row : rows) {
      row[col].insert(col < table.text_columns ? row[col].size() : 0, width - width_of(row[col]),
                      ' ');
    }
  }
  return rows;
}

std::string markdown_table(const Table& table) {
  std::vector<Row> rows = aligned(table, markdown_text);
  Row rule;
  for (const std::string& cell : rows.front()) {
    rule.push_back(std::string(width_of(cell) - 1, '-') +
                   (rule.size() < table.text_columns ? '-' : ':'));
  }
  rows.insert(rows.begin() + 1, rule);
  std::string text =
      table.title.empty() ? "" : fmt::format("### {}\n\n", markdown_text(table.title));
  for (const Row& row : rows) {
    text += fmt::format("| {} |\n", fmt::join(row, " | "));
  }
  text += table.notes.empty() ? "" : "\n";
  for (const std::string& note : table.notes) {
    text += fmt::format("- {}\n", markdown_text(note));
  }
  return text;
}

std::string latex_table(const Table& table) {
  std::string caption = latex_text(table.title) + '.';
  for (const std::string& note : table.notes) {
    caption += "\n  " + latex_text(note);
  }
  std::string text = fmt::format(
      "\\begin{{table}}[ht]\n\\centering\n\\caption{{{}}}\n\\begin{{tabular}}{{{}{}}}\n\\hline\n",
      caption, std::string(table.text_columns, 'l'),
      std::string(table.header.size() - table.text_columns, 'r'));
  const std::vector<Row> rows = aligned(table, latex_text);
  for (const Row& row : rows) {
    text += fmt::format("{} \\\\\n{}", fmt::join(row, " & "),
                        &row == &rows.front() || &row == &rows.back() ? "\\hline\n" : "");
  }
  return text + "\\end{tabular}\n\\end{table}\n";
}

std::string each(const std::vector<Table>& tables, std::string (*write)(const Table&)) {
  std::string text;
  for (const Table& table : tables) {
    text += fmt::format("{}{}", text.empty() ? "" : "\n", write(table));
  }
  return text;
}

}  // namespace

std::string to_markdown(const std::vector<Table>& tables) { return each(tables, markdown_table); }

std::string to_latex(const std::vector<Table>& tables) { return each(tables, latex_table); }

}  // namespace viewfold
