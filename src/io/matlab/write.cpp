#include <array>

#include "archive/text.hpp"
#include "io/matlab/matio.hpp"
#include "io/variables.hpp"

namespace viewfold::io {
namespace {

constexpr std::size_t kLargestVariable = (std::size_t{1} << 31) - 1024;

MatVariable create(const char* name, matio_classes kind, matio_types type,
                   std::array<std::size_t, 2> shape, void* values, int flags = 0) {
  MatVariable variable(Mat_VarCreate(name, kind, type, 2, shape.data(), values, flags),
                       &Mat_VarFree);
  if (!variable) {
    throw std::bad_alloc();
  }
  return variable;
}

MatVariable text_cell(const std::string& name, const std::vector<std::string>& texts) {
  MatVariable cell = create(name.c_str(), MAT_C_CELL, MAT_T_CELL, {texts.size(), 1}, nullptr);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    std::string text = texts[row];
    const std::size_t letters = archive::to_code_points(text).size();
    Mat_VarSetCell(cell.get(), static_cast<int>(row),
                   create("", MAT_C_CHAR, MAT_T_UTF8, {1, letters}, text.data()).release());
  }
  return cell;
}

void write_variable(mat_t* file, const std::string& name, const archive::Array& array) {
  if (array.bytes.data.size() > kLargestVariable) {
    fail("a .mat variable holds at most 2 GiB; write .npy instead");
  }
  Matrix by_column = array.is_text() ? Matrix() : array.view().transposed().to_dense();
  const std::array shape{static_cast<std::size_t>(by_column.cols()),
                         static_cast<std::size_t>(by_column.rows())};
  const MatVariable variable = array.is_text()
                                   ? text_cell(name, array.texts())
                                   : create(name.c_str(), MAT_C_DOUBLE, MAT_T_DOUBLE, shape,
                                            by_column.data(), MAT_F_DONT_COPY_DATA);
  if (Mat_VarWrite(file, variable.get(), MAT_COMPRESSION_NONE) != 0) {
    fail("cannot store the variable {}", name);
  }
}

/// A limit on file sizes holds for a file in memory too.
void check_room(const archive::NamedArrays& arrays) {
  double bytes = 1024;
  for (const auto& [name, array] : arrays) {
    bytes += static_cast<double>(array.bytes.data.size()) + 256 +
             (array.is_text() ? 64.0 * static_cast<double>(array.size()) : 0);
  }
  require_memory(3 * bytes, "writing a .mat file");
  MemoryFile().write_at(static_cast<std::size_t>(bytes), " ");
}

}  // namespace

// matio ignores failed writes, so a full disk would go unnoticed: it writes to memory instead.
archive::Bytes mat_bytes(const archive::NamedArrays& arrays) {
  MemoryFile memory;
  check_room(arrays);
  {
    const MatioScope scope;
    const MatFile file(
        Mat_CreateVer(memory.path().c_str(), "MATLAB 5.0 MAT-file, from Viewfold", MAT_FT_MAT5),
        &Mat_Close);
    if (!file) {
      fail("cannot start a .mat file");
    }
    for (const auto& [name, array] : arrays) {
      write_variable(file.get(), name, array);
    }
  }
  return archive::read_file(memory.path());
}

}  // namespace viewfold::io
