#pragma once

#include <string>
#include <string_view>

#include "archive/array.hpp"

namespace viewfold::archive {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The array shares `file`'s bytes. Pickled objects are refused.
Array parse_npy(const Bytes& file);

/// What precedes the array's bytes in a .npy file.
std::string npy_header(const Array& array);

}  // namespace viewfold::archive
