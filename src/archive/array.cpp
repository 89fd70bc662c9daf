#include "archive/array.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "archive/text.hpp"

namespace viewfold::archive {
namespace {

template <class T>
T element(const char* bytes, bool swapped) {
  std::array<char, sizeof(T)> raw{};
  std::memcpy(raw.data(), bytes, sizeof(T));
  if (swapped) {
    std::reverse(raw.begin(), raw.end());
  }
  T value;
  std::memcpy(static_cast<void*>(&value), raw.data(), sizeof(T));
  return value;
}

template <class Stored, class T>
bool convert_if(const Array& array, VectorOf<T>& values) {
  if (array.item_bytes != sizeof(Stored)) {
    return false;
  }
  const char* bytes = array.bytes.data.data();
  const bool swapped = array.swapped;
  for (Index at = 0; at < values.size(); ++at) {
    values[at] = static_cast<T>(element<Stored>(bytes + (at * sizeof(Stored)), swapped));
  }
  return true;
}

template <class... Stored, class T>
bool convert(const Array& array, VectorOf<T>& values) {
  return (convert_if<Stored>(array, values) || ...);
}

template <class T>
VectorOf<T> converted(const Array& array) {
  if (array.is_text()) {
    fail("it holds text where numbers are needed");
  }
  require_memory(static_cast<double>(array.size()) * sizeof(T), "converting it to floating point");
  VectorOf<T> values(array.size());
  bool known = false;
  if (array.kind == 'f') {
    known = convert<Eigen::half, float, double, long double>(array, values);
  } else if (array.kind == 'i') {
    known = convert<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(array, values);
  } else {
    known = convert<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(array, values);
  }
  if (!known) {
    fail("numbers of {} bytes are not supported; save them as float64", array.item_bytes);
  }
  return values;
}

template <class T>
View view_as(const Array& array) {
  const Index rows = array.shape.empty() ? 1 : array.shape[0];
  const Index cols = array.shape.size() < 2 ? 1 : array.shape[1];
  DenseData<T> data{.rows = rows,
                    .cols = cols,
                    .row_stride = array.column_major ? 1 : cols,
                    .col_stride = array.column_major && cols > 1 ? rows : 1};
  const char* start = array.bytes.data.data();
  if (array.kind == 'f' && array.item_bytes == sizeof(T) && !array.swapped &&
      reinterpret_cast<std::uintptr_t>(start) % alignof(T) == 0) {
    data.values = reinterpret_cast<const T*>(start);
    return View(data, array.bytes.owner);
  }
  const auto values = std::make_shared<const VectorOf<T>>(converted<T>(array));
  data.values = values->data();
  return View(data, values);
}

std::string text_of(const Array& array, std::string_view item) {
  std::string text(item);
  if (array.kind == 'U') {
    std::u32string points;
    for (std::size_t at = 0; at < item.size(); at += sizeof(char32_t)) {
      points.push_back(element<char32_t>(item.data() + at, array.swapped));
    }
    text = to_utf8(points);
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

}  // namespace

Vector Array::numbers() const { return converted<double>(*this); }

std::vector<std::string> Array::texts() const {
  if (!is_text()) {
    fail("it holds numbers where text is needed");
  }
  require_memory(static_cast<double>(size()) * sizeof(std::string), "its text");
  std::vector<std::string> result;
  result.reserve(size());
  for (Index at = 0; at < size(); ++at) {
    result.push_back(text_of(*this, bytes.data.substr(at * item_bytes, item_bytes)));
  }
  return result;
}

View Array::view() const {
  return kind == 'f' && item_bytes <= 4 ? view_as<float>(*this) : view_as<double>(*this);
}

Array array_of(const double* values, Index count) {
  return {.shape = {count},
          .bytes = {.data = {reinterpret_cast<const char*>(values), count * sizeof(double)}}};
}

Array array_of(const Matrix& matrix) {
  Array array = array_of(matrix.data(), matrix.size());
  array.shape = {matrix.rows(), matrix.cols()};
  return array;
}

Array text_array(const std::vector<std::string>& texts) {
  std::vector<std::u32string> items;
  std::size_t longest = 1;
  for (const std::string& text : texts) {
    longest = std::max(longest, items.emplace_back(to_code_points(text)).size());
  }
  const std::size_t item_bytes = longest * sizeof(char32_t);
  require_memory(static_cast<double>(item_bytes * items.size()), "an array of the names");
  std::string bytes(item_bytes * items.size(), '\0');
  for (std::size_t at = 0; at < items.size(); ++at) {
    std::memcpy(&bytes[at * item_bytes], items[at].data(), items[at].size() * sizeof(char32_t));
  }
  return {.kind = 'U',
          .item_bytes = static_cast<Index>(item_bytes),
          .shape = {std::ssize(items)},
          .bytes = Bytes::holding(std::move(bytes))};
}

}  // namespace viewfold::archive
