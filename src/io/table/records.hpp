#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace viewfold::io {

inline constexpr char kSpaces = ' ';        ///< as a delimiter: any run of spaces and tabs
inline constexpr char kNoDelimiter = '\n';  ///< a table of one column

/// The position of the first line end from `from` on, or the text's size.
std::size_t line_end(std::string_view text, std::size_t from);

/// Without spaces of any width at either end.
std::string_view trimmed(std::string_view text);

/// A table's rows. LF, CRLF and CR end a row, unless they are in quotes. Blank rows are skipped.
class Records {
 public:
  Records(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  bool next(std::string_view& record);

  /// Whether the last record ran to the end of the text inside quotes.
  [[nodiscard]] bool in_quotes() const { return in_quotes_; }

  /// How many of the rows skipped so far have cells, such as `,,,`.
  [[nodiscard]] std::ptrdiff_t empty_records() const { return empty_records_; }

 private:
  std::size_t end_of_line(std::size_t from);
  std::size_t end_of_record();
  [[nodiscard]] bool starts_field(std::size_t quote) const;

  std::string_view text_;
  char delimiter_;
  std::size_t at_ = 0;
  std::size_t line_feed_ = 0;  // the next one; remembered, or CR files would take quadratic time
  bool in_quotes_ = false;
  std::ptrdiff_t empty_records_ = 0;
};

struct Field {
  std::string_view text;  ///< trimmed, and without its enclosing quotes
  bool quoted = false;
};

/// The fields of one record.
class Fields {
 public:
  Fields(std::string_view record, char delimiter) : rest_(record), delimiter_(delimiter) {
    skip_padding();
  }

  [[nodiscard]] bool done() const { return done_; }
  Field next();

  /// For a caller that reads a plain field itself: `rest` starts at the field, and `skip` passes
  /// it if it ends after exactly `length` bytes.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  bool skip(std::size_t length) {
    if (length == rest_.size()) {
      rest_ = {};
      done_ = true;
      return true;
    }
    if (rest_[length] != delimiter_ && (delimiter_ != kSpaces || rest_[length] != '\t')) {
      return false;
    }
    rest_.remove_prefix(length + 1);
    skip_padding();
    return true;
  }

 private:
  void skip_padding() {
    while (!rest_.empty() && (rest_[0] == ' ' || (rest_[0] == '\t' && delimiter_ != '\t'))) {
      rest_.remove_prefix(1);
    }
    done_ = rest_.empty() && delimiter_ == kSpaces;
  }

  std::string_view rest_;
  char delimiter_;
  bool done_ = false;
};

}  // namespace viewfold::io
