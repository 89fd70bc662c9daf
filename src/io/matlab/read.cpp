#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <span>

#include "base/parallel.hpp"
#include "io/matlab/matio.hpp"
#include "io/table/records.hpp"
#include "io/variables.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

using Owner = std::shared_ptr<matvar_t>;

void require(bool holds) {
  if (!holds) {
    fail("it is damaged: an array's contents do not match its shape");
  }
}

std::size_t item_count(const matvar_t& variable) {
  return variable.dims == nullptr || variable.rank < 1
             ? 0
             : std::accumulate(variable.dims, variable.dims + variable.rank, std::size_t{1},
                               std::multiplies<>());
}

archive::Array array_of(const void* data, matio_types type, std::size_t count) {
  const bool is_float = type == MAT_T_DOUBLE || type == MAT_T_SINGLE;
  const bool is_signed =
      type == MAT_T_INT8 || type == MAT_T_INT16 || type == MAT_T_INT32 || type == MAT_T_INT64;
  const std::size_t item_bytes = Mat_SizeOf(type);
  require(item_bytes > 0 && (data != nullptr || count == 0));
  return {.kind = is_float ? 'f' : (is_signed ? 'i' : 'u'),
          .item_bytes = static_cast<Index>(item_bytes),
          .column_major = true,
          .bytes = {.data = {static_cast<const char*>(data), count * item_bytes}}};
}

archive::Array dense_array(const matvar_t& variable) {
  archive::Array array = array_of(variable.data, variable.data_type, item_count(variable));
  require(array.bytes.data.size() <= variable.nbytes);
  array.shape.assign(variable.dims, variable.dims + variable.rank);
  return array;
}

View sparse_view(const matvar_t& variable) {
  require(variable.rank == 2 && variable.data != nullptr);
  check_sparse_shape(static_cast<double>(variable.dims[0]), static_cast<double>(variable.dims[1]));
  const auto& stored = *static_cast<const mat_sparse_t*>(variable.data);
  require(stored.jc != nullptr && stored.njc == variable.dims[1] + 1);
  const std::size_t count = stored.jc[stored.njc - 1];
  require(count <= stored.nir && count <= stored.ndata && (count == 0 || stored.ir != nullptr));
  // Compressed columns are the compressed rows of the transpose.
  SparseMatrix columns{.cols = static_cast<Index>(variable.dims[0]),
                       .starts = {stored.jc, stored.jc + stored.njc},
                       .columns = {stored.ir, stored.ir + count}};
  if (count > 0) {
    const Vector values = array_of(stored.data, variable.data_type, count).numbers();
    columns.values.assign(values.begin(), values.end());
  }
  return View(std::move(columns)).transposed();
}

std::string from_utf16(std::u32string_view units) {
  std::u32string points;
  for (const char32_t unit : units) {
    if (unit >> 10 == 0xDC00 >> 10 && !points.empty() && points.back() >> 10 == 0xD800 >> 10) {
      points.back() = 0x10000 + ((points.back() & 0x3FF) << 10) + (unit & 0x3FF);
    } else {
      points.push_back(unit);
    }
  }
  return archive::composed(archive::to_utf8(points)).value_or("");
}

/// A text per row, without the spaces that pad it.
std::vector<std::string> text_rows(const matvar_t& variable) {
  if (variable.data == nullptr || variable.nbytes == 0) {
    return {""};
  }
  std::u32string letters;
  if (variable.data_type == MAT_T_UTF8) {
    letters = archive::to_code_points({static_cast<const char*>(variable.data), variable.nbytes});
  } else {
    archive::Array units = dense_array(variable);
    units.kind = 'u';
    require(units.item_bytes <= 4);
    for (const double unit : units.numbers()) {
      letters.push_back(static_cast<char32_t>(unit));
    }
  }
  require(variable.dims[0] <= letters.size());
  std::vector<std::string> rows(variable.dims[0]);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::u32string units;
    for (std::size_t at = row; at < letters.size(); at += rows.size()) {
      units.push_back(letters[at]);
    }
    rows[row] = trimmed(from_utf16(units));
  }
  return rows;
}

Variable plain_variable(const matvar_t* stored, std::string name, const Owner& owner) {
  if (stored == nullptr || item_count(*stored) == 0) {
    return {.name = std::move(name), .unusable = "empty"};
  }
  if (stored->isComplex != 0) {
    return {.name = std::move(name), .unusable = "complex numbers"};
  }
  if (stored->class_type == MAT_C_CHAR) {
    return {.name = std::move(name), .texts = text_rows(*stored)};
  }
  if (stored->class_type == MAT_C_SPARSE) {
    return {.name = std::move(name), .numbers = sparse_view(*stored)};
  }
  if (stored->class_type < MAT_C_DOUBLE || stored->class_type > MAT_C_UINT64) {
    return {.name = std::move(name), .unusable = "a MATLAB object"};
  }
  archive::Array array = dense_array(*stored);
  array.bytes.owner = owner;
  return variable_from(std::move(name), std::move(array));
}

std::string name_of(const char* name) {
  const auto text = archive::composed(name != nullptr ? name : "");
  if (!text) {
    fail("it is damaged: the name {} is not UTF-8", shown(name));
  }
  return *text;
}

class Flattener {
 public:
  Flattener(Owner owner, Variables& variables) : owner_(std::move(owner)), variables_(variables) {}

  void add(matvar_t* stored, const std::string& name) {
    const std::size_t count = stored != nullptr ? item_count(*stored) : 0;
    if (count > 0 && stored->class_type == MAT_C_CELL) {
      add_cell(children(*stored, count), name);
    } else if (count > 0 && stored->class_type == MAT_C_STRUCT) {
      add_struct(*stored, count, name);
    } else {
      variables_.push_back(plain_variable(stored, name, owner_));
    }
  }

 private:
  static std::span<matvar_t*> children(const matvar_t& parent, std::size_t count) {
    require(count == 0 || (parent.data != nullptr && count <= parent.nbytes / sizeof(matvar_t*)));
    return {static_cast<matvar_t**>(parent.data), count};
  }

  /// A cell with one number or text in each place is a list of labels or names.
  bool add_list(std::span<matvar_t*> items, const std::string& name) {
    Variable list{.name = name};
    Matrix numbers(std::ssize(items), 1);
    Index number_count = 0;
    for (const matvar_t* item : items) {
      if (item == nullptr || (item->class_type != MAT_C_CHAR && item_count(*item) != 1)) {
        return false;
      }
      const Variable single = plain_variable(item, {}, owner_);
      if (item->class_type == MAT_C_CHAR && single.texts.size() <= 1) {
        list.texts.push_back(single.texts.empty() ? "" : single.texts.front());
      } else if (!single.numbers.absent()) {
        numbers(number_count++, 0) = single.numbers.to_dense()(0, 0);
      }
    }
    if (number_count == std::ssize(items)) {
      list.numbers = std::move(numbers);
    } else if (list.texts.size() != items.size()) {
      return false;
    }
    variables_.push_back(std::move(list));
    return true;
  }

  void add_cell(std::span<matvar_t*> items, const std::string& name) {
    if (add_list(items, name)) {
      return;
    }
    for (Index position = 0; position < std::ssize(items); ++position) {
      const std::string item_name = fmt::format("{}{{{}}}", name, position + 1);
      add(items[position], item_name);
      if (!variables_.empty() && variables_.back().name == item_name) {
        variables_.back().cell = name;
        variables_.back().position = position;
      }
    }
  }

  /// A field of an array of structs is like a cell array.
  void add_struct(matvar_t& stored, std::size_t count, const std::string& name) {
    const std::size_t fields = Mat_VarGetNumberOfFields(&stored);
    const std::span<matvar_t*> values = children(stored, count * fields);
    for (std::size_t field = 0; field < fields; ++field) {
      const std::string field_name =
          name + '.' + name_of(Mat_VarGetStructFieldnames(&stored)[field]);
      std::vector<matvar_t*> items(count);
      for (std::size_t item = 0; item < count; ++item) {
        items[item] = values[(item * fields) + field];
      }
      count == 1 ? add(items.front(), field_name) : add_cell(items, field_name);
    }
  }

  Owner owner_;
  Variables& variables_;
};

Variables read_variables(const std::string& path) {
  const MatFile file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), &Mat_Close);
  MatioScope::check();
  require(file != nullptr);
  Variables variables;
  while (true) {
    checkpoint();
    const Owner stored(Mat_VarReadNext(file.get()), &Mat_VarFree);
    MatioScope::check();
    if (!stored) {
      return variables;
    }
    // MATLAB keeps the insides of objects in a variable without a name.
    if (const std::string name = name_of(stored->name); !name.empty()) {
      Flattener(stored, variables).add(stored.get(), name);
    }
  }
}

Variables read_v73(const archive::Bytes& file, const std::string& path) {
  const MatioScope scope;
  const auto size = static_cast<double>(file.data.size());
  if (can_open_v73(path) && !check_v73(path, size, false)) {
    return read_variables(path);
  }
  // HDF5 cannot open a MemoryFile, so a file to mend, or one that it cannot lock, is copied to
  // disk.
  std::error_code no_folder;
  std::string copy = std::filesystem::temp_directory_path(no_folder) / "viewfold-XXXXXX";
  if (archive::Descriptor(mkstemp(copy.data())).get() < 0) {
    fail("cannot make a temporary copy of it; set TMPDIR to a folder that can be written");
  }
  const std::unique_ptr<const char, int (*)(const char*)> remover(copy.c_str(), &std::remove);
  archive::write_file(copy, file.data);
  check_v73(copy, size, true);
  return read_variables(copy);
}

}  // namespace

Variables read_mat(const archive::Bytes& file, const std::filesystem::path& path) {
  const std::string_view mark = file.data.size() >= 128 ? file.data.substr(124, 4) : "";
  using namespace std::string_view_literals;
  if (mark == "\0\2IM"sv) {
    return read_v73(file, path.string());
  }
  if (mark != "\0\1IM"sv && mark != "\1\0MI"sv) {
    fail("this is not a .mat file of version 5 or later, or it is cut short; save it with -v7");
  }
  MemoryFile copy;
  const int objects = unpack_v5(file, copy);
  const MatioScope scope;
  Variables variables = read_variables(copy.path());
  if (objects > 0) {
    variables.push_back({.name = fmt::format("{} MATLAB object(s)", objects),
                         .unusable = "convert them with cellstr or table2array"});
  }
  return variables;
}

}  // namespace viewfold::io
