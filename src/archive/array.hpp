#pragma once

#include <string>
#include <vector>

#include "archive/file.hpp"
#include "viewfold/view.hpp"

namespace viewfold::archive {

/// An array as a file stores it. `bytes` holds exactly its elements.
struct Array {
  char kind = 'f';  ///< NumPy's letter: f, i, u, b (boolean), U (UTF-32) or S (bytes)
  Index item_bytes = 8;
  bool swapped = false;  ///< whether the byte order is not this machine's
  bool column_major = false;
  std::vector<Index> shape;
  Bytes bytes;

  [[nodiscard]] Index size() const { return std::ssize(bytes.data) / item_bytes; }
  [[nodiscard]] bool is_text() const { return kind == 'U' || kind == 'S'; }

  /// The elements in the order in which they are stored.
  [[nodiscard]] Vector numbers() const;
  [[nodiscard]] std::vector<std::string> texts() const;

  /// For numbers in at most two dimensions; a vector is a column. Floats of 32 and 64 bits are
  /// used where they lie.
  [[nodiscard]] View view() const;
};

/// These borrow the numbers.
Array array_of(const Matrix& matrix);
Array array_of(const double* values, Index count);
template <class Doubles>
Array array_of(const Doubles& values) {
  return array_of(values.data(), static_cast<Index>(values.size()));
}

Array text_array(const std::vector<std::string>& texts);

}  // namespace viewfold::archive
