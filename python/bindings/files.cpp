#include "bindings.hpp"
#include "io/package.hpp"
#include "viewfold/io.hpp"

namespace viewfold::python {
namespace {

using Texts = std::vector<std::string>;

using AnyArray = nb::ndarray<nb::ro, nb::any_contig, nb::device::cpu>;

archive::Array borrow_array(const AnyArray& given) {
  constexpr std::string_view kKinds = "iuf...b";  // by DLPack's codes
  archive::Array array{.kind = kKinds.at(given.dtype().code),
                       .item_bytes = static_cast<Index>(given.itemsize()),
                       .column_major = given.ndim() == 2 && given.stride(1) != 1,
                       .shape = {given.shape_ptr(), given.shape_ptr() + given.ndim()}};
  array.bytes = {.data = {static_cast<const char*>(given.data()), given.nbytes()},
                 .owner = std::make_shared<const AnyArray>(given)};
  return array;
}

archive::NamedArrays call_reader(const nb::callable& read, const io::ReadRequest& request) {
  const nb::gil_scoped_acquire gil;
  archive::NamedArrays arrays;
  for (const nb::handle item :
       read(std::filesystem::path(request.path), request.most_bytes, request.selectors)) {
    arrays.emplace_back(nb::cast<std::string>(item[0]), borrow_array(nb::cast<AnyArray>(item[1])));
  }
  return arrays;
}

io::Loaded load(const Texts& specs, const io::LoadOptions& given, const Model* model,
                const nb::callable& read, const Run& run) {
  const io::Converter converter{
      [&](const io::ReadRequest& request) { return call_reader(read, request); }};
  io::LoadOptions options = given;
  options.converter = &converter;
  options.spelling = io::Spelling::python;
  return released(run, [&](const Control& control) {
    return model == nullptr ? io::load(specs, options, control)
                            : io::load_for(*model, specs, options, control);
  });
}

}  // namespace

void bind_files(nb::module_& module) {
  using io::Loaded;
  using io::LoadOptions;
  nb::enum_<io::Join>(module, "Join")
      .value("exact", io::Join::exact)
      .value("inner", io::Join::inner)
      .value("outer", io::Join::outer);
  nb::class_<LoadOptions>(module, "LoadOptions")
      .def(nb::init<>())
      .def_rw("views", &LoadOptions::views)
      .def_rw("labels", &LoadOptions::labels)
      .def_rw("groups", &LoadOptions::groups)
      .def_rw("splits", &LoadOptions::splits)
      .def_rw("covariates", &LoadOptions::covariates)
      .def_rw("transpose_only", &LoadOptions::transpose_only)
      .def_rw("encoding", &LoadOptions::encoding)
      .def_rw("key", &LoadOptions::key)
      .def_rw("transpose", &LoadOptions::transpose, nb::for_setter(nb::arg("value").none()))
      .def_rw("header", &LoadOptions::header, nb::for_setter(nb::arg("value").none()))
      .def_rw("row_names", &LoadOptions::row_names, nb::for_setter(nb::arg("value").none()))
      .def_rw("decimal", &LoadOptions::decimal, nb::for_setter(nb::arg("value").none()))
      .def_rw("join", &LoadOptions::join);
  nb::class_<io::ViewSource>(module, "ViewSource")
      .def_ro("columns_chosen", &io::ViewSource::columns_chosen);
  nb::class_<Loaded>(module, "Loaded")
      .def_ro("sources", &Loaded::sources)
      .def_ro("views", &Loaded::views)
      .def_ro("labels", &Loaded::labels)
      .def_ro("groups", &Loaded::groups)
      .def_prop_ro(
          "splits", [](const Loaded& data) { return roles_of(data.splits, data.rows()); },
          nb::rv_policy::automatic)
      .def_prop_ro("covariates",
                   [](const Loaded& data) {
                     nb::list columns;
                     for (const Covariate& one : data.covariates) {
                       columns.append(nb::make_tuple(one.name, Vector(one.values), one.levels));
                     }
                     return columns;
                   })
      .def_ro("sample_names", &Loaded::sample_names)
      .def_ro("notes", &Loaded::notes);
  module.def("load", load, nb::arg("specs"), nb::arg("options"), nb::arg("model").none(),
             nb::arg("read"), nb::arg("run"));
  module.def("find_non_features", [](const View& view, const Labels& labels) {
    std::vector<std::pair<Index, std::string>> found;
    for (const auto& [column, reason] : io::find_non_features(view, labels)) {
      found.emplace_back(column, reason);
    }
    return found;
  });
  module.def("write_text", io::write_text);
  module.def("write_bytes", [](const std::filesystem::path& path, const nb::bytes& bytes) {
    io::write_text(path, {bytes.c_str(), bytes.size()});
  });
}

}  // namespace viewfold::python
