#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "archive/npz.hpp"

namespace viewfold::io {

/// One array of a .mat, .npz or .npy file, as it is stored. Cells and structs are flattened.
struct Variable {
  std::string name;    ///< such as "X", "X{2}" or "data.X"
  std::string cell;    ///< the name of the cell array that holds it, if any
  Index position = 0;  ///< in that cell array, from 0

  // One of these three is set.
  View numbers;
  std::vector<std::string> texts;
  std::string unusable;  ///< what it is instead, such as "complex numbers"

  [[nodiscard]] bool is_matrix() const { return numbers.rows() > 1 && numbers.cols() > 1; }

  /// The number of items in a list of numbers or texts; 0 for anything else.
  [[nodiscard]] Index length() const {
    return is_matrix() ? 0 : std::ssize(texts) + (numbers.rows() * numbers.cols());
  }

  /// The name without the structs and cells around it.
  [[nodiscard]] std::string base_name() const;

  /// Such as "X{2} (165 x 100)".
  [[nodiscard]] std::string describe() const;
};

using Variables = std::vector<Variable>;

Variable variable_from(std::string name, archive::Array array);

/// Throws InputError past the limit on a side of a sparse matrix, which costs memory even if empty.
void check_sparse_shape(double rows, double cols);

/// Reads the files of numpy.savez and of scipy.sparse.save_npz.
Variables read_npz(const archive::Bytes& file);

/// `file` holds the bytes at `path`, which only the v7.3 format needs.
Variables read_mat(const archive::Bytes& file, const std::filesystem::path& path);

/// A .mat file of matrices of doubles and lists of text.
archive::Bytes mat_bytes(const archive::NamedArrays& arrays);

}  // namespace viewfold::io
