#pragma once

// What stands between a file's bytes and its text: gzip and encodings.

#include <memory>
#include <string>
#include <string_view>

#include "archive/file.hpp"

struct z_stream_s;

namespace viewfold::io {

inline constexpr std::string_view kGzipMagic = "\x1F\x8B";

/// Unpacks every member. Stops as soon as the part read so far grows past the limit.
archive::Bytes gunzip(const archive::Bytes& packed);

/// `encoding` is a name that iconv knows.
archive::Bytes recode_to_utf8(const archive::Bytes& text, const std::string& encoding);

/// Packs pieces of text into one gzip member, since some readers stop after the first.
class GzipStream {
 public:
  GzipStream();

  /// The next bytes of the packed file.
  std::string pack(std::string_view text, bool last);

 private:
  std::shared_ptr<z_stream_s> stream_;
};

}  // namespace viewfold::io
