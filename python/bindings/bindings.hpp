#pragma once

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <optional>

#include "viewfold/control.hpp"

namespace viewfold::python {

namespace nb = nanobind;

template <class T>
using Array1d = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Control, as Python states it.
struct Run {
  int threads = 0;
  std::optional<nb::callable> progress;  ///< takes (stage, done, total)
};

/// Releases the GIL while it lives. Use it in place of nb::gil_scoped_release: Python waits for it
/// before it shuts down, and from then on it raises SystemExit in other threads.
class NativeCall {
 public:
  NativeCall();
  ~NativeCall();
  NativeCall(const NativeCall&) = delete;
  NativeCall& operator=(const NativeCall&) = delete;

 private:
  PyThreadState* thread_;
};

/// Calls `work` without the GIL. Ctrl-C, or an exception from `run.progress`, stops it and is
/// raised here.
void without_gil(const Run& run, const std::function<void(const Control&)>& work);

template <class Work>
auto released(const Run& run, Work work) {
  decltype(work(Control{})) result;
  without_gil(run, [&](const Control& control) { result = work(control); });
  return result;
}

/// Pickles a class through its to_bytes and from_bytes.
template <class T>
void add_pickling(nb::class_<T>& type) {
  type.def("__getstate__", [](const T& self) {
    const std::string bytes = self.to_bytes();
    return nb::bytes(bytes.data(), bytes.size());
  });
  type.def("__setstate__", [](T* self, const nb::bytes& bytes) {
    new (self) T(T::from_bytes({bytes.c_str(), bytes.size()}));
  });
}

/// A NumPy array that owns `values`.
template <class T>
nb::ndarray<nb::numpy, T, nb::ndim<1>> to_numpy(std::vector<T> values) {
  auto held = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(
      held.get(), [](void* pointer) noexcept { delete static_cast<std::vector<T>*>(pointer); });
  std::vector<T>* owned = held.release();
  return {owned->data(), {owned->size()}, owner};
}

void bind_data(nb::module_& module);
void bind_model(nb::module_& module);
void bind_files(nb::module_& module);
void bind_evaluation(nb::module_& module);
void bind_analysis(nb::module_& module);
void bind_interpret(nb::module_& module);
void bind_retrieval(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_distributed(nb::module_& module);

}  // namespace viewfold::python
