#include "archive/npz.hpp"

#include <zip.h>

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <tuple>

#include "archive/npy.hpp"
#include "archive/text.hpp"
#include "base/parallel.hpp"

namespace viewfold::archive {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr zip_int64_t kMostMembers = 100'000;
constexpr std::uint64_t kReadStep = std::uint64_t{1} << 20;

using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

Source source_of(std::string_view bytes) {
  Source source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), &zip_source_free);
  if (!source) {
    throw std::bad_alloc();
  }
  return source;
}

[[noreturn]] void damaged(std::string_view reason) {
  fail("it is cut short or damaged ({})", reason);
}

/// The archive takes a share of `source`.
zip_t* open_archive(zip_source_t* source, int flags) {
  static std::mutex mutex;  // libzip fills two static variables here without a lock
  const std::scoped_lock lock(mutex);
  zip_error_t error;
  zip_error_init(&error);
  zip_t* archive = zip_open_from_source(source, flags, &error);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive == nullptr) {
    damaged(reason);
  }
  zip_source_keep(source);
  return archive;
}

void require_written(bool succeeded) {
  if (!succeeded) {
    fail("there is not enough memory to build the .npz file");  // it touches no disk
  }
}

void add_member(zip_t* archive, const std::string& name, const std::string& header,
                std::string_view data) {
  const auto fragment = [](std::string_view bytes) {
    return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())),
                                 bytes.size()};
  };
  const std::array<zip_buffer_fragment_t, 2> fragments{fragment(header), fragment(data)};
  zip_source_t* source =
      zip_source_buffer_fragment(archive, fragments.data(), data.empty() ? 1 : 2, 0);
  require_written(source != nullptr);
  const zip_int64_t index =
      zip_file_add(archive, (name + std::string(kSuffix)).c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) {
    zip_source_free(source);
    fail("cannot store the array {}: {}", shown(name), zip_strerror(archive));
  }
  // A fixed local time, so that neither the clock nor the time zone shows in the bytes.
  constexpr zip_uint16_t kNoon = 12 << 11;
  constexpr zip_uint16_t kFirstDayOf2000 = (20 << 9) | (1 << 5) | 1;
  require_written(zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
                  zip_file_set_dostime(archive, index, kNoon, kFirstDayOf2000, 0) == 0);
}

std::string contents_of(zip_source_t* source) {
  zip_stat_t status;
  require_written(zip_source_stat(source, &status) == 0 && zip_source_open(source) == 0);
  std::string bytes(status.size, '\0');
  require_written(zip_source_read(source, bytes.data(), bytes.size()) == std::ssize(bytes));
  zip_source_close(source);
  return bytes;
}

}  // namespace

NpzReader::NpzReader(Bytes file) : file_(std::move(file)) {
  if (!file_.data.starts_with(kZipMagic)) {
    fail("this is not a .npz file, or it is empty");
  }
  archive_.reset(open_archive(source_of(file_.data).get(), ZIP_RDONLY), &zip_discard);
  const zip_int64_t count = zip_get_num_entries(archive_.get(), 0);
  if (count > kMostMembers) {
    fail("it holds {} arrays; the limit is {}", count, kMostMembers);
  }
  double unpacked = 0;
  for (zip_int64_t index = 0; index < count; ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive_.get(), index, 0, &status) != 0) {
      damaged(zip_strerror(archive_.get()));
    }
    std::string name = status.name;
    if (name.ends_with(kSuffix)) {
      name.resize(name.size() - kSuffix.size());
      if (!members_.emplace(name, Member{status.index, status.size}).second) {
        fail("it holds two arrays named {}", shown(name));
      }
      names_.push_back(name);
      unpacked += static_cast<double>(status.size);
    }
  }
  check_expansion(static_cast<double>(file_.data.size()), unpacked);
}

Bytes NpzReader::unpack(const Member& member) const {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(
      zip_fopen_index(archive_.get(), member.index, 0), &zip_fclose);
  if (!stream) {
    damaged(zip_strerror(archive_.get()));
  }
  // libzip compares the checksum only when a read meets the end, so ask for a byte too many.
  const std::uint64_t room = member.size + 1;
  const auto buffer = std::make_shared<VectorOf<char>>(static_cast<Index>(room));
  std::uint64_t filled = 0;
  for (zip_int64_t count = 1; count != 0 && filled < room; filled += count) {
    checkpoint();
    count = zip_fread(stream.get(), buffer->data() + filled, std::min(room - filled, kReadStep));
    if (count < 0) {
      damaged(zip_file_strerror(stream.get()));
    }
  }
  if (filled != member.size) {
    damaged("its size is not the one on record");
  }
  file_.release(file_.data);
  return {.data = {buffer->data(), filled}, .owner = buffer};
}

Array NpzReader::read(const std::string& name) const {
  const auto found = members_.find(name);
  if (found == members_.end()) {
    fail("it lacks the array {}", shown(name));
  }
  return within("array " + shown(name), [&] { return parse_npy(unpack(found->second)); });
}

std::string npz_bytes(const NamedArrays& arrays) {
  const Source output = source_of({});
  std::deque<std::string> headers;  // libzip reads them when it closes the archive
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(open_archive(output.get(), ZIP_TRUNCATE),
                                                         &zip_discard);
  for (const auto& [name, array] : arrays) {
    add_member(archive.get(), name, headers.emplace_back(npy_header(array)), array.bytes.data);
  }
  require_written(zip_close(archive.get()) == 0);
  std::ignore = archive.release();  // closing has freed it
  return contents_of(output.get());
}

}  // namespace viewfold::archive
