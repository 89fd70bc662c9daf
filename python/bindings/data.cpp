// Views and labels, to and from NumPy.
#include <algorithm>
#include <limits>
#include <span>

#include "base/fail.hpp"
#include "bindings.hpp"
#include "viewfold/dataset.hpp"
#include "viewfold/labels.hpp"
#include "viewfold/view.hpp"

namespace viewfold::python {
namespace {

using Names = std::vector<std::string>;

template <class T>
using Array2d = nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>;

View named(View view, std::string name, Names feature_names) {
  view.name = std::move(name);
  view.feature_names = std::move(feature_names);
  return view;
}

template <class T>
View dense_view(const Array2d<T>& array, std::string name, Names feature_names) {
  DenseData<T> data{.values = array.data(),
                    .rows = static_cast<Index>(array.shape(0)),
                    .cols = static_cast<Index>(array.shape(1))};
  // NumPy gives an axis of length 1 any stride.
  data.col_stride = data.cols > 1 ? array.stride(1) : 1;
  data.row_stride = data.rows > 1 ? array.stride(0) : data.cols * data.col_stride;
  return named(View(data, std::make_shared<const Array2d<T>>(array)), std::move(name),
               std::move(feature_names));
}

template <class T>
std::vector<T> copy_of(const Array1d<T>& array) {
  return {array.data(), array.data() + array.size()};
}

View sparse_view(const Array1d<std::int64_t>& starts, const Array1d<std::int32_t>& columns,
                 const Array1d<double>& values, Index cols, std::string name, Names feature_names) {
  if (constexpr Index kMost = std::numeric_limits<std::int32_t>::max(); cols > kMost) {
    fail("a sparse view has {} columns, and the limit is {}", cols, kMost);
  }
  return named(SparseMatrix{cols, copy_of(starts), copy_of(columns), copy_of(values)},
               std::move(name), std::move(feature_names));
}

template <class T>
nb::object borrowed(const DenseData<T>& data, nb::handle owner) {
  return nb::ndarray<nb::numpy, const T>(
             data.values,
             {static_cast<std::size_t>(data.rows), static_cast<std::size_t>(data.cols)}, owner,
             {data.row_stride, data.col_stride})
      .cast();
}

/// Writable, since SciPy sorts and prunes its arrays in place.
template <class T>
nb::object borrowed(const std::vector<T>& items, nb::handle owner) {
  return nb::ndarray<nb::numpy, T>(const_cast<T*>(items.data()), {items.size()}, owner).cast();
}

/// A dense view's array, or a sparse view's (values, columns, starts), without a copy.
nb::object numbers_of(nb::pointer_and_handle<View> view) {
  return std::visit(
      [&]<class Held>(const Held& held) -> nb::object {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          return nb::none();
        } else if constexpr (std::is_pointer_v<Held>) {
          return nb::make_tuple(borrowed(held->values, view.h), borrowed(held->columns, view.h),
                                to_numpy(held->starts));
        } else {
          return borrowed(held, view.h);
        }
      },
      view.p->data());
}

}  // namespace

void bind_data(nb::module_& module) {
  nb::class_<View>(module, "View")
      .def(nb::init<>())
      .def_static("float64", dense_view<double>)
      .def_static("float32", dense_view<float>)
      .def_static("sparse", sparse_view)
      .def("numbers", numbers_of, nb::sig("def numbers(self) -> typing.Any"))
      .def_prop_ro("shape", [](const View& view) { return std::pair(view.rows(), view.cols()); })
      .def_ro("name", &View::name)
      .def_ro("feature_names", &View::feature_names)
      .def_prop_ro("feature_count", &View::cols)
      .def_rw("source_columns", &View::source_columns);

  module.def("require_memory",
             [](double bytes, std::string_view what) { require_memory(bytes, what); });

  nb::class_<Covariate>(module, "Covariate").def(nb::init<std::string, Vector, Names>());
  module.def("with_covariates", with_covariates);
  module.def("describe_empty_rows",
             [](const Views& views) { return describe_empty_rows({.views = views}); });
  nb::class_<Missing>(module, "Missing")
      .def_ro("rows", &Missing::rows)
      .def_ro("cells", &Missing::cells)
      .def_ro("columns", &Missing::columns)
      .def("describe", nb::overload_cast<const Missing&, Index, Index>(describe));

  nb::class_<Labels>(module, "Labels")
      .def(nb::init<>())
      .def_static("from_numbers",
                  [](const Array1d<double>& numbers) {
                    return Labels::from_numbers({numbers.data(), numbers.size()});
                  })
      .def_static("from_text", [](const Names& text) { return Labels::from_text(text); })
      .def("take_rows",
           [](Labels labels, const Array1d<Index>& rows) {
             // The row -1 is an unlabelled one.
             std::vector<Index> chosen = copy_of(rows);
             std::ranges::replace(chosen, Labels::kUnlabelled, labels.size());
             labels.codes.push_back(Labels::kUnlabelled);
             return labels.take_rows(chosen);
           })
      .def_prop_ro(
          "codes", [](const Labels& labels) { return to_numpy(labels.codes); },
          nb::rv_policy::automatic)
      .def_ro("classes", &Labels::classes)
      .def_ro("values", &Labels::values);
}

}  // namespace viewfold::python
