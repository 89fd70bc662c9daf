#include "io/table/records.hpp"

#include <algorithm>
#include <array>

namespace viewfold::io {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

/// The quote that closes the one at `opening`, or kNone. A doubled quote stands for itself.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != kNone && at + 1 < text.size() && text[at + 1] == '"') {
    at = text.find('"', at + 2);
  }
  return at;
}

bool is_blank(std::string_view record, char delimiter) {
  return std::all_of(record.begin(), record.end(), [delimiter](char character) {
    return character == delimiter || character == ' ' || character == '\t' || character == '"';
  });
}

}  // namespace

std::size_t line_end(std::string_view text, std::size_t from) {
  return std::min(text.find_first_of("\r\n", from), text.size());
}

std::string_view trimmed(std::string_view text) {
  constexpr std::array<std::string_view, 6> kPadding{" ",      "\t",     "\u00A0",
                                                     "\u200B", "\uFEFF", std::string_view("\0", 1)};
  for (std::size_t before = kNone; before != text.size();) {
    before = text.size();
    for (const std::string_view padding : kPadding) {
      text.remove_prefix(text.starts_with(padding) ? padding.size() : 0);
      text.remove_suffix(text.ends_with(padding) ? padding.size() : 0);
    }
  }
  return text;
}

std::size_t Records::end_of_line(std::size_t from) {
  if (line_feed_ <= from) {
    line_feed_ = std::min(text_.find('\n', from), text_.size());
  }
  return std::min(text_.substr(0, line_feed_).find('\r', from), line_feed_);
}

bool Records::starts_field(std::size_t quote) const {
  for (; quote > at_; --quote) {
    const char before = text_[quote - 1];
    const bool padding = before == ' ' || before == '\t';
    if (before == delimiter_ || (padding && delimiter_ == kSpaces)) {
      return true;
    }
    if (!padding) {
      return false;
    }
  }
  return true;
}

std::size_t Records::end_of_record() {
  std::size_t end = end_of_line(at_);
  for (std::size_t quote = text_.substr(0, end).find('"', at_); quote != kNone;
       quote = text_.substr(0, end).find('"', quote + 1)) {
    if (starts_field(quote)) {
      quote = closing_quote(text_, quote);
      if (quote == kNone) {
        in_quotes_ = true;
        return text_.size();
      }
      end = quote < end ? end : end_of_line(quote);
    }
  }
  return end;
}

bool Records::next(std::string_view& record) {
  while (at_ < text_.size()) {
    const std::size_t end = end_of_record();
    record = text_.substr(at_, end - at_);
    at_ = end + 1;
    if (!is_blank(record, delimiter_)) {
      return true;
    }
    if (record.find('"') != kNone || (delimiter_ != kSpaces && record.find(delimiter_) != kNone)) {
      ++empty_records_;
    }
  }
  return false;
}

Field Fields::next() {
  const std::size_t closing = rest_.starts_with('"') ? closing_quote(rest_, 0) : kNone;
  const std::size_t from = closing == kNone ? 0 : closing;
  const std::size_t end = std::min(
      delimiter_ == kSpaces ? rest_.find_first_of(" \t", from) : rest_.find(delimiter_, from),
      rest_.size());
  const std::string_view whole = trimmed(rest_.substr(0, end));
  skip(end);
  if (closing != kNone && closing + 1 == whole.size()) {
    return {.text = trimmed(whole.substr(1, closing - 1)), .quoted = true};
  }
  return {.text = whole};
}

}  // namespace viewfold::io
