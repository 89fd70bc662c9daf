// A v7.3 file is HDF5, with cells as references. matio follows them without a limit, so this does
// it first.
#include <hdf5.h>

#include "base/parallel.hpp"
#include "io/matlab/matio.hpp"

namespace viewfold::io {
namespace {

void require_hdf5(bool holds) {
  if (!holds) {
    MatioScope::check();
    fail("it is cut short or damaged");
  }
}

/// Any kind of HDF5 identifier.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) { require_hdf5(id >= 0); }
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  Handle(Handle&&) = delete;
  Handle& operator=(Handle&&) = delete;

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

std::vector<std::string> members_of(hid_t group) {
  std::vector<std::string> names;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return link->type == H5L_TYPE_HARD ? 0 : -1;  // other links can lead to other files
  };
  require_hdf5(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &names) >= 0);
  return names;
}

constexpr const char* kClass = "MATLAB_class";

/// The class's name if it is stored as Python's writers do, padded and not terminated.
std::string unterminated_class(hid_t object) {
  if (H5Aexists(object, kClass) <= 0) {
    return {};
  }
  const Handle attribute(H5Aopen(object, kClass, H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  require_hdf5(H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 &&
               H5Tget_size(type) < 4096 &&
               H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1);
  if (H5Tget_strpad(type) == H5T_STR_NULLTERM) {
    return {};
  }
  std::string name(H5Tget_size(type), '\0');
  require_hdf5(H5Aread(attribute, type, name.data()) >= 0);
  return name;
}

void set_class(hid_t object, const std::string& name) {
  const Handle type(H5Tcopy(H5T_C_S1));
  require_hdf5(H5Tset_size(type, name.size() + 1) >= 0 && H5Adelete(object, kClass) >= 0);
  const Handle attribute(
      H5Acreate2(object, kClass, type, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  require_hdf5(H5Awrite(attribute, type, name.c_str()) >= 0);
}

class Walker {
 public:
  Walker(double file_bytes, bool mend) : file_bytes_(file_bytes), mend_(mend) {}

  [[nodiscard]] bool needs_mending() const { return needs_mending_; }

  void visit_group(hid_t group, int depth) {
    const std::vector<std::string> names = members_of(group);
    budget_.enter(depth - 1, static_cast<double>(names.size()));
    for (const std::string& name : names) {
      if (depth > 0 || (name != "#refs#" && name != "#subsystem#")) {
        visit(Handle(H5Oopen(group, name.c_str(), H5P_DEFAULT)), depth);
      }
    }
  }

 private:
  void visit(hid_t object, int depth) {
    checkpoint();
    if (const std::string name = unterminated_class(object); !name.empty()) {
      needs_mending_ = true;
      if (mend_) {
        set_class(object, name);
      }
    }
    if (H5Iget_type(object) == H5I_GROUP) {
      visit_group(object, depth + 1);
      return;
    }
    const Handle creation(H5Dget_create_plist(object));
    require_hdf5(H5Pget_external_count(creation) == 0 && H5Pget_layout(creation) != H5D_VIRTUAL);
    const Handle type(H5Dget_type(object));
    const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Dget_space(object)));
    require_hdf5(count >= 0);
    require_hdf5(count == 0 || H5Dget_storage_size(object) > 0);  // or HDF5 would make up zeros
    unpacked_bytes_ += static_cast<double>(count) * static_cast<double>(H5Tget_size(type));
    archive::check_expansion(file_bytes_, unpacked_bytes_);
    if (H5Tget_class(type) == H5T_REFERENCE && count > 0) {
      budget_.enter(depth, static_cast<double>(count));
      std::vector<hobj_ref_t> cells(count);
      require_hdf5(H5Dread(object, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells.data()) >=
                   0);
      for (const hobj_ref_t& cell : cells) {
        visit(Handle(H5Rdereference2(object, H5P_DEFAULT, H5R_OBJECT, &cell)), depth + 1);
      }
    }
  }

  double file_bytes_;
  bool mend_;
  bool needs_mending_ = false;
  double unpacked_bytes_ = 0;
  NestingBudget budget_;
};

}  // namespace

bool can_open_v73(const std::string& path) {
  hid_t file = -1;
  H5E_BEGIN_TRY { file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT); }
  H5E_END_TRY
  return file >= 0 && H5Fclose(file) >= 0;
}

bool check_v73(const std::string& path, double file_bytes, bool mend) {
  const Handle file(H5Fopen(path.c_str(), mend ? H5F_ACC_RDWR : H5F_ACC_RDONLY, H5P_DEFAULT));
  Walker walker(file_bytes, mend);
  walker.visit_group(file, 0);
  return walker.needs_mending();
}

}  // namespace viewfold::io
