// matio trusts the sizes in a v5 file, and overflows the stack on deeply nested cells. This walks
// the file's tags first; it reads no values.
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/parallel.hpp"
#include "io/matlab/matio.hpp"

namespace viewfold::io {
namespace {

constexpr std::size_t kHeaderBytes = 128;
constexpr std::size_t kTagBytes = 8;
constexpr std::size_t kLongestName = 4096;
constexpr std::size_t kMostDimensions = 32;
constexpr std::size_t kMostVariables = 100'000;

void require(bool holds, std::string_view otherwise) {
  if (!holds) {
    fail("it is cut short or damaged: {}", otherwise);
  }
}

struct ByteOrder {
  bool swapped = false;

  [[nodiscard]] std::uint32_t word(std::string_view bytes, std::size_t index) const {
    require(bytes.size() >= 4 * (index + 1), "a variable ends early");
    std::uint32_t value = 0;
    std::memcpy(&value, bytes.data() + (4 * index), 4);
    return swapped ? __builtin_bswap32(value) : value;
  }
};

class Inflater {
 public:
  explicit Inflater(std::string_view packed) {
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.avail_in = static_cast<uInt>(packed.size());  // a tag's size has 32 bits too
    if (inflateInit(&stream_) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Inflater() { inflateEnd(&stream_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  Inflater(Inflater&&) = delete;
  Inflater& operator=(Inflater&&) = delete;

  /// Fills `room` if it can; empty at the end, once the checksum has matched.
  std::string_view next(std::string& room) {
    stream_.next_out = reinterpret_cast<Bytef*>(room.data());
    stream_.avail_out = static_cast<uInt>(room.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    require(status == Z_STREAM_END || (status == Z_OK && stream_.avail_out == 0),
            "a compressed variable does not unpack");
    return {room.data(), room.size() - stream_.avail_out};
  }

 private:
  z_stream stream_{};
};

struct Stored {
  std::string_view bytes;  // the variable with its tag, or what unpacks to that
  bool packed = false;
  std::size_t size = 0;
  std::size_t offset = 0;  // in the copy
};

std::vector<Stored> list_variables(std::string_view file, ByteOrder order) {
  std::vector<Stored> variables;
  std::size_t offset = kHeaderBytes;
  for (file.remove_prefix(kHeaderBytes); file.size() >= kTagBytes;) {
    const std::uint32_t type = order.word(file, 0);
    const std::size_t size = order.word(file, 1);
    if (type != MAT_T_MATRIX && type != MAT_T_COMPRESSED) {
      // Some programs leave a few stray bytes after the last variable.
      require(file.find_first_not_of('\0') == std::string_view::npos ||
                  (file.size() <= 1024 && size + kTagBytes > file.size()),
              "a variable has an unknown type");
      return variables;
    }
    require(size <= file.size() - kTagBytes, "a variable runs past the end of the file");
    Stored stored{.bytes = file.substr(0, kTagBytes + size), .size = kTagBytes + size};
    if (type == MAT_T_COMPRESSED) {
      stored = {.bytes = file.substr(kTagBytes, size), .packed = true};
      std::string tag(kTagBytes, '\0');
      stored.size = kTagBytes + order.word(Inflater(stored.bytes).next(tag), 1);
    }
    stored.offset = std::exchange(offset, offset + stored.size);
    variables.push_back(stored);
    if (variables.size() > kMostVariables) {
      fail("it holds more variables than the limit of {}", kMostVariables);
    }
    file.remove_prefix(kTagBytes + size);
  }
  require(file.empty() || (file[0] != MAT_T_MATRIX && file[0] != MAT_T_COMPRESSED),
          "it ends at the start of a variable");
  return variables;
}

void copy_variable(const Stored& stored, MemoryFile& copy) {
  if (!stored.packed) {
    copy.write_at(stored.offset, stored.bytes);
    return;
  }
  Inflater inflater(stored.bytes);
  std::string room(std::min<std::size_t>(stored.size, 1 << 18), '\0');
  std::size_t done = 0;
  for (std::string_view part; !(part = inflater.next(room)).empty(); done += part.size()) {
    require(done + part.size() <= stored.size, "a variable is longer than it claims");
    copy.write_at(stored.offset + done, part);
    checkpoint();
  }
  require(done == stored.size, "a variable is shorter than it claims");
}

class Walker {
 public:
  Walker(std::string_view whole, ByteOrder order, MemoryFile& copy)
      : whole_(whole), order_(order), copy_(copy) {}

  /// Checks the variable at the front of `bytes`, and cuts it off.
  void take_variable(std::string_view& bytes, int depth) {
    const Element matrix = take(bytes);
    require(matrix.type == MAT_T_MATRIX, "a cell holds no array");
    std::string_view body = matrix.data;
    if (body.empty()) {
      require(depth > 0, "a variable is empty");
      return;
    }
    const Element flags = take(body);
    require(flags.type == MAT_T_UINT32 && flags.data.size() == 8, "an array has no flags");
    const std::uint32_t kind = order_.word(flags.data, 0) & 0xFF;
    if (kind == MAT_C_OBJECT || kind == MAT_C_FUNCTION || kind == MAT_C_OPAQUE) {
      blank_out(matrix.data);
      return;
    }
    const double count = take_shape(body);
    const Element name = take(body);
    require(name.type == MAT_T_INT8 && name.data.size() <= kLongestName, "an array has no name");
    const int parts = (order_.word(flags.data, 0) & MAT_F_COMPLEX) != 0 ? 2 : 1;
    if (kind == MAT_C_CELL || kind == MAT_C_STRUCT) {
      const double items = kind == MAT_C_CELL ? count : count * take_field_names(body);
      budget_.enter(depth, items);
      for (auto left = static_cast<Index>(items); left > 0; --left) {
        take_variable(body, depth + 1);
      }
    } else if (kind == MAT_C_SPARSE) {
      take_sparse(body, parts);
    } else {
      take_values(body, kind, count, parts);
    }
    require(body.empty(), "an array has bytes left over");
  }

  [[nodiscard]] int objects() const { return objects_; }

 private:
  struct Element {
    std::uint32_t type = 0;
    std::string_view data;
  };

  Element take(std::string_view& bytes) const {
    const std::uint32_t first = order_.word(bytes, 0);
    const bool small = (first >> 16) != 0;  // up to four bytes share the tag
    const std::size_t start = small ? 4 : kTagBytes;
    const std::size_t size = small ? first >> 16 : order_.word(bytes, 1);
    require(start + size <= bytes.size() && (!small || size <= 4), "a variable ends early");
    const Element element{.type = first & 0xFFFF, .data = bytes.substr(start, size)};
    bytes.remove_prefix(std::min((start + size + 7) / 8 * 8, bytes.size()));
    return element;
  }

  /// Returns the number of items.
  double take_shape(std::string_view& body) const {
    const Element shape = take(body);
    const std::size_t rank = shape.data.size() / 4;
    require(shape.type == MAT_T_INT32 && shape.data.size() % 4 == 0 && rank >= 2 &&
                rank <= kMostDimensions,
            "an array has no shape");
    double count = 1;
    for (std::size_t side = 0; side < rank; ++side) {
      require(order_.word(shape.data, side) <= INT32_MAX, "an array has a negative size");
      count *= order_.word(shape.data, side);
    }
    return count;
  }

  /// Returns the number of fields.
  double take_field_names(std::string_view& body) {
    const std::size_t before = body.size();
    const std::size_t length = order_.word(take(body).data, 0);
    require(before - body.size() == kTagBytes && length <= kLongestName, "a struct is malformed");
    const std::size_t bytes = take(body).data.size();
    require(length > 0 && bytes % length == 0, "a struct is malformed");
    const std::size_t fields = bytes / length;
    budget_.enter(0, static_cast<double>(fields));
    return static_cast<double>(fields);
  }

  void take_sparse(std::string_view& body, int parts) const {
    for (int part = 0; part < 2 + parts; ++part) {
      const Element element = take(body);
      require(part < 2 ? element.type == MAT_T_INT32 || element.type == MAT_T_UINT32
                       : item_bytes(element) > 0 && element.type < MAT_T_UTF8,
              "a sparse matrix is malformed");
    }
  }

  void take_values(std::string_view& body, std::uint32_t kind, double count, int parts) const {
    require(kind == MAT_C_CHAR || (kind >= MAT_C_DOUBLE && kind <= MAT_C_UINT64),
            "an array has an unknown class");
    for (int part = 0; part < parts; ++part) {
      const Element values = take(body);
      const auto stored = static_cast<double>(values.data.size());
      const double needed = count * item_bytes(values);
      // Text may take several bytes a letter, and blank text none.
      require(kind == MAT_C_CHAR
                  ? item_bytes(values) > 0 && (stored >= needed || count <= 1)
                  : stored == needed && (count == 0 || needed > 0) && values.type < MAT_T_UTF8,
              "an array's values do not match its shape");
    }
  }

  static double item_bytes(const Element& element) {
    return element.type > MAT_T_UTF32
               ? 0
               : static_cast<double>(Mat_SizeOf(static_cast<matio_types>(element.type)));
  }

  /// Turns an object into a nameless 0 x 0 matrix. matio moves on by the size in the tag.
  void blank_out(std::string_view body) {
    std::array<std::uint32_t, 12> words{MAT_T_UINT32, 8, MAT_C_DOUBLE, 0, MAT_T_INT32, 8, 0, 0,
                                        MAT_T_INT8,   0, MAT_T_DOUBLE, 0};
    require(body.size() >= sizeof(words), "an object is malformed");
    for (std::uint32_t& word : words) {
      word = order_.swapped ? __builtin_bswap32(word) : word;
    }
    copy_.write_at(body.data() - whole_.data(),
                   {reinterpret_cast<const char*>(words.data()), sizeof(words)});
    ++objects_;
  }

  std::string_view whole_;
  ByteOrder order_;
  MemoryFile& copy_;
  NestingBudget budget_;
  int objects_ = 0;
};

}  // namespace

int unpack_v5(const archive::Bytes& file, MemoryFile& copy) {
  std::uint16_t mark = 0;
  std::memcpy(&mark, file.data.data() + kHeaderBytes - 2, 2);
  const ByteOrder order{.swapped = mark != (('M' << 8) | 'I')};
  const std::vector<Stored> variables = list_variables(file.data, order);
  require(!variables.empty(), "it holds no variables");
  const auto total = static_cast<double>(variables.back().offset + variables.back().size);
  archive::check_expansion(static_cast<double>(file.data.size()), total);
  require_memory(2 * total, "reading it");

  copy.write_at(0, file.data.substr(0, kHeaderBytes));
  parallel_for(std::ssize(variables), [&](Index index) { copy_variable(variables[index], copy); });
  file.release(file.data);

  const archive::Bytes unpacked = archive::read_file(copy.path());
  Walker walker(unpacked.data, order, copy);
  for (const Stored& stored : variables) {
    std::string_view bytes = unpacked.data.substr(stored.offset, stored.size);
    require(stored.size % 8 == 0, "a variable is not padded");
    walker.take_variable(bytes, 0);
  }
  return walker.objects();
}

}  // namespace viewfold::io
