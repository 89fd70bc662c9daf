#include "io/streams.hpp"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <tuple>

#include "archive/text.hpp"
#include "base/parallel.hpp"

namespace viewfold::io {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;
constexpr std::size_t kStreamStep = std::size_t{4} << 20;

/// Bytes that are not set beforehand, and that grow without a copy where the system can do that.
class GrowingBytes {
 public:
  char* reserve(std::size_t size) {
    if (size > capacity_) {
      capacity_ = std::max(size, capacity_ + (capacity_ / 4));
      char* larger = static_cast<char*>(std::realloc(bytes_.get(), capacity_));
      if (larger == nullptr) {
        throw std::bad_alloc();
      }
      std::ignore = bytes_.release();
      bytes_.reset(larger);
    }
    return bytes_.get();
  }

  archive::Bytes take(std::size_t size) {
    const std::string_view data(bytes_.get(), size);
    return {.data = data, .owner = std::move(bytes_)};
  }

 private:
  std::unique_ptr<char, decltype(&std::free)> bytes_{nullptr, &std::free};
  std::size_t capacity_ = 0;
};

void feed(z_stream& stream, std::string_view input) {
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
  stream.avail_in = static_cast<uInt>(input.size());
}

}  // namespace

archive::Bytes gunzip(const archive::Bytes& packed) {
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, &inflateEnd);
  GrowingBytes bytes;
  std::size_t filled = 0;
  for (std::string_view rest = packed.data;;) {
    const std::string_view input = rest.substr(0, kStreamStep);
    feed(stream, input);
    stream.next_out = reinterpret_cast<Bytef*>(bytes.reserve(filled + kStreamStep) + filled);
    stream.avail_out = kStreamStep;
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      fail("it is cut short or damaged ({})", stream.msg != nullptr ? stream.msg : "gzip");
    }
    rest.remove_prefix(input.size() - stream.avail_in);
    filled += kStreamStep - stream.avail_out;
    archive::check_expansion(static_cast<double>(packed.data.size() - rest.size()),
                             static_cast<double>(filled));
    checkpoint();
    if (status == Z_STREAM_END) {
      if (rest.find_first_not_of('\0') == std::string_view::npos) {
        return bytes.take(filled);
      }
      inflateReset(&stream);  // bgzip and `cat a.gz b.gz` make several members
    }
  }
}

archive::Bytes recode_to_utf8(const archive::Bytes& text, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail("there is no encoding {}; `iconv -l` lists them, such as cp1252, latin1 and utf-16",
         archive::shown(encoding));
  }
  const std::unique_ptr<void, decltype(&iconv_close)> closer(opened, &iconv_close);
  const std::size_t room = 4 * text.data.size();
  GrowingBytes bytes;
  char* from = const_cast<char*>(text.data.data());
  char* to = bytes.reserve(room);
  std::size_t unread = text.data.size();
  std::size_t unused = room;
  if (iconv(opened, &from, &unread, &to, &unused) == static_cast<std::size_t>(-1)) {
    fail("byte {} is not {} text; name the encoding that the file has",
         text.data.size() - unread + 1, encoding);
  }
  return bytes.take(room - unused);
}

GzipStream::GzipStream()
    : stream_(new z_stream{}, [](z_stream* stream) {
        deflateEnd(stream);
        delete stream;
      }) {
  // Digits gain little from the slower levels.
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
}

std::string GzipStream::pack(std::string_view text, bool last) {
  constexpr std::size_t kStep = std::size_t{1} << 16;
  feed(*stream_, text);
  std::string packed;
  for (stream_->avail_out = 0; stream_->avail_out == 0;) {
    packed.resize(packed.size() + kStep);
    stream_->next_out = reinterpret_cast<Bytef*>(&packed[packed.size() - kStep]);
    stream_->avail_out = kStep;
    deflate(stream_.get(), last ? Z_FINISH : Z_NO_FLUSH);
  }
  packed.resize(packed.size() - stream_->avail_out);
  return packed;
}

}  // namespace viewfold::io
