#include "archive/npy.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>

#include "archive/text.hpp"

namespace viewfold::archive {
namespace {

constexpr char kOwnOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr char kOtherOrder = std::endian::native == std::endian::little ? '>' : '<';
constexpr std::size_t kLongestHeader = 65535;
constexpr std::size_t kMostDimensions = 64;
constexpr Index kLongestSide = Index{1} << 40;
constexpr std::size_t kAlignment = 64;

[[noreturn]] void damaged() { fail("its .npy header is damaged"); }

void skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

/// The header from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(key);
  if (at == std::string_view::npos) {
    damaged();
  }
  header.remove_prefix(at + key.size());
  skip(header, "'\": ");
  return header;
}

Index take_count(std::string_view& text) {
  Index count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || count < 0 || count > kLongestSide) {
    fail("its .npy header is damaged, or claims a size above the limit of {}", kLongestSide);
  }
  text.remove_prefix(end - text.data());
  return count;
}

void read_type(std::string_view type, Array& array) {
  if (type.starts_with('[')) {
    fail("it holds a record array; save a plain array of numbers");
  }
  if (type.size() < 3 || std::string_view("<>|=").find(type[0]) == std::string_view::npos) {
    damaged();
  }
  array.swapped = type[0] == kOtherOrder;
  array.kind = type[1];
  if (array.kind == 'O') {
    fail(
        "it holds pickled Python objects, which are never loaded; save each view as its own array "
        "of numbers, and text with .astype(str)");
  }
  if (std::string_view("fiubUS").find(array.kind) == std::string_view::npos) {
    fail("it holds the NumPy type {}; save real numbers or text",
         shown(type.substr(0, type.find('\''))));
  }
  type.remove_prefix(2);
  array.item_bytes = take_count(type) * (array.kind == 'U' ? 4 : 1);
  if (array.item_bytes == 0) {
    damaged();
  }
}

std::vector<Index> read_shape(std::string_view text) {
  if (!text.starts_with('(')) {
    damaged();
  }
  std::vector<Index> shape;
  for (skip(text, "( "); !text.starts_with(')'); skip(text, "L, ")) {
    shape.push_back(take_count(text));
    if (shape.size() > kMostDimensions) {
      damaged();
    }
  }
  return shape;
}

/// Cuts the header off the front of `file`.
std::string_view take_header(std::string_view& file) {
  if (file.size() < 12 || !file.starts_with(kNpyMagic)) {
    fail("this is not a .npy file, or it is cut short; save it with numpy.save");
  }
  const int version = static_cast<unsigned char>(file[6]);
  if (version < 1 || version > 3) {
    fail("version {} of the .npy format is not supported", version);
  }
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t at = start; at > 8; --at) {
    length = (length << 8) | static_cast<unsigned char>(file[at - 1]);
  }
  if (length > kLongestHeader || start + length > file.size()) {
    fail("its .npy header is cut short, or longer than the limit of {} bytes", kLongestHeader);
  }
  const std::string_view header = file.substr(start, length);
  file.remove_prefix(start + length);
  return header;
}

}  // namespace

Array parse_npy(const Bytes& file) {
  Array array{.bytes = file};
  const std::string_view header = take_header(array.bytes.data);
  read_type(value_of(header, "descr"), array);
  const std::string_view order = value_of(header, "fortran_order");
  array.column_major = order.starts_with("True");
  if (!array.column_major && !order.starts_with("False")) {
    damaged();
  }
  array.shape = read_shape(value_of(header, "shape"));
  auto needed = static_cast<double>(array.item_bytes);  // a double cannot wrap round
  for (const Index side : array.shape) {
    needed *= static_cast<double>(side);
  }
  if (needed != static_cast<double>(array.bytes.data.size())) {
    fail("its header claims {} values ({:.0f} bytes), but {} bytes follow; it is {}",
         fmt::join(array.shape, " x "), needed, array.bytes.data.size(),
         needed > static_cast<double>(array.bytes.data.size())
             ? "cut short or damaged"
             : "damaged, or holds several arrays in a row");
  }
  return array;
}

std::string npy_header(const Array& array) {
  std::string header = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
      array.kind == 'S' || array.item_bytes == 1 ? '|' : kOwnOrder, array.kind,
      array.item_bytes / (array.kind == 'U' ? 4 : 1), array.column_major ? "True" : "False",
      fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  constexpr std::size_t kPrefix = 10;
  header.append(kAlignment - 1 - ((kPrefix + header.size()) % kAlignment), ' ').push_back('\n');
  const std::string version_and_length{'\1', '\0', static_cast<char>(header.size() & 0xFF),
                                       static_cast<char>(header.size() >> 8)};
  return std::string(kNpyMagic) + version_and_length + header;
}

}  // namespace viewfold::archive
