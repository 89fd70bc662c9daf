#include <chrono>
#include <cstring>
#include <exception>
#include <thread>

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

// The GIL guards both.
int native_calls = 0;
std::optional<std::thread::id> exiting_thread;

void refuse_after_exit() {
  if (exiting_thread && *exiting_thread != std::this_thread::get_id()) {
    PyErr_SetNone(PyExc_SystemExit);  // which ends a thread silently
    throw nb::python_error();
  }
}

/// Once Python shuts down, a thread that asks for the GIL is killed in a way that aborts C++, and
/// OpenBLAS frees its buffers under any that still computes. So the calls are ended first.
void end_native_calls() {
  exiting_thread = std::this_thread::get_id();
  // One that waits on a pipe or a cluster may never return.
  const auto deadline = Clock::now() + std::chrono::minutes(1);
  while (native_calls > 0 && Clock::now() < deadline) {
    const nb::gil_scoped_release no_gil;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void check_signals() {
  refuse_after_exit();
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
  } catch (const std::bad_alloc&) {
    PyErr_SetString(PyExc_MemoryError, "out of memory; use fewer rows or columns, or allow more");
  }
}

}  // namespace

NativeCall::NativeCall() {
  refuse_after_exit();
  ++native_calls;
  thread_ = PyEval_SaveThread();
}

NativeCall::~NativeCall() {
  PyEval_RestoreThread(thread_);
  --native_calls;
}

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
    const NativeCall no_gil;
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
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(end_native_calls));
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("after_in_child") = nb::cpp_function([] { native_calls = 0; }));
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
  bind_interpret(module);
  bind_retrieval(module);
  bind_cluster(module);
  bind_distributed(module);
}

}  // namespace viewfold::python
