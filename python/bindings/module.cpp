#include <chrono>
#include <cstring>
#include <exception>

#include "bindings.hpp"
#include "viewfold/error.hpp"

namespace viewfold::python {
namespace {

using Clock = std::chrono::steady_clock;

/// Control's hooks must not throw, so what Python raises waits in `raised`.
template <class Hook>
void call_python(std::exception_ptr& raised, Hook hook) {
  const nb::gil_scoped_acquire gil;
  try {
    if (!raised) {
      hook();
    }
  } catch (...) {
    raised = std::current_exception();
  }
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    // A message may quote a file's bytes.
    const nb::object text = nb::steal(PyUnicode_DecodeUTF8(
        error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "replace"));
    PyErr_SetObject(PyExc_ValueError, text.ptr());
  }
}

}  // namespace

void without_gil(const Run& run, const std::function<void(const Control&)>& work) {
  std::exception_ptr raised;
  // A short call ends before it would have to queue for the GIL.
  const auto first_check = Clock::now() + std::chrono::milliseconds(20);
  Control control{.threads = run.threads, .cancelled = [&] {
                    if (Clock::now() >= first_check) {
                      call_python(raised, check_signals);
                    }
                    return raised != nullptr;
                  }};
  if (run.progress) {
    control.progress = [&raised, &show = *run.progress](const Progress& progress) {
      call_python(raised, [&] { show(progress.stage, progress.done, progress.total); });
    };
  }
  try {
    const nb::gil_scoped_release no_gil;
    work(control);
  } catch (...) {
    if (!raised) {
      throw;
    }
  }
  if (raised) {
    std::rethrow_exception(raised);
  }
}

NB_MODULE(_core, module) {
  // Objects that a daemon thread or a traceback holds at exit are no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.def("version", version);
  module.def("backend", backend,
             "The OpenBLAS build and kernel, and the SIMD instruction set, in use.");
  nb::class_<Run>(module, "Run")
      .def(nb::init<int, std::optional<nb::callable>>(), nb::arg("threads") = 0,
           nb::arg("progress") = nb::none());
  bind_data(module);
  bind_model(module);
  bind_files(module);
  bind_evaluation(module);
  bind_analysis(module);
  bind_distributed(module);
}

}  // namespace viewfold::python
