#include "base/parallel.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/fail.hpp"
#include "base/system.hpp"

namespace viewfold {

using Clock = std::chrono::steady_clock;

namespace {

/// An OpenMP build of OpenBLAS follows the OpenMP setting of the calling thread, whatever its own
/// count. This holds that setting at 1. We link no OpenMP, so it is looked up as OpenBLAS finds it.
class SerialOpenMp {
 public:
  SerialOpenMp() {
    static const auto get = symbol<int()>("omp_get_max_threads");
    if (get != nullptr) {
      previous_ = get();
      set(1);
    }
  }
  ~SerialOpenMp() {
    if (previous_ > 0) {
      set(previous_);
    }
  }
  SerialOpenMp(const SerialOpenMp&) = delete;
  SerialOpenMp& operator=(const SerialOpenMp&) = delete;

 private:
  template <class Function>
  static Function* symbol(const char* name) {
    return openblas_get_parallel() == OPENBLAS_OPENMP
               ? reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name))
               : nullptr;
  }

  static void set(int threads) {
    static const auto function = symbol<void(int)>("omp_set_num_threads");
    function(threads);
  }

  int previous_ = 0;
};

}  // namespace

struct RunScope::State {
  Control control;
  SerialOpenMp serial;
  std::thread::id owner = std::this_thread::get_id();
  Clock::time_point last_poll;
  std::atomic<bool> stopped = false;
  std::optional<tbb::task_arena> arena;  // made on first use: a one-row transform needs none
  bool new_to_tbb = false;               // whether that was the owner's first use of oneTBB

  std::mutex stage_mutex;
  std::optional<std::string> stage;
  Index stage_total = 0;
  std::atomic<Index> stage_done = 0;
};

namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(50);

// OpenBLAS keeps two work buffers for each thread that it was built for, commonly 64, and old
// versions end the process when callers need more.
constexpr int kMostThreads = 64;

RunScope::State*& current_run() {
  thread_local RunScope::State* state = nullptr;
  return state;
}

/// What our calls share in a process: OpenBLAS's thread count, which is 1 while any of them runs
/// and the host program's own setting otherwise, and oneTBB's workers.
class ProcessThreads {
 public:
  static ProcessThreads& instance() {
    static ProcessThreads threads;
    return threads;
  }

  void enter() {
    const std::scoped_lock lock(mutex_);
    if (calls_++ == 0) {
      host_blas_threads_ = openblas_get_num_threads();
      openblas_set_num_threads(1);
    }
    if (!workers_ && !workers_lost_) {
      workers_ = tbb::task_scheduler_handle(tbb::attach{});
    }
  }

  void leave() {
    const std::scoped_lock lock(mutex_);
    if (--calls_ == 0) {
      openblas_set_num_threads(host_blas_threads_);
    }
  }

  [[nodiscard]] bool workers_lost() const { return workers_lost_; }

 private:
  ProcessThreads() {
    keep_working_memory();
    pthread_atfork([] { instance().before_fork(); }, [] { instance().mutex_.unlock(); },
                   [] { instance().in_child(); });
  }

  // A child inherits oneTBB's record of its workers but not the workers. Ending them before the
  // fork lets both sides start new ones.
  void before_fork() {
    mutex_.lock();
    if (calls_ == 0 && workers_) {
      tbb::finalize(workers_, std::nothrow);
    }
  }

  // Busy workers cannot be ended, and may have held oneTBB's locks, so the child must not use it.
  void in_child() {
    workers_lost_ = calls_ > 0;
    mutex_.unlock();
  }

  std::mutex mutex_;
  int calls_ = 0;
  int host_blas_threads_ = 1;
  tbb::task_scheduler_handle workers_;  // keeps them alive between calls
  bool workers_lost_ = false;
};

/// oneTBB cannot end its workers while another thread that has used it lives. Finalising drops this
/// thread's hold on them, and does no more, since ProcessThreads has a handle too.
void detach_from_tbb() {
  tbb::task_scheduler_handle handle{tbb::attach{}};
  tbb::finalize(handle, std::nothrow);
}

/// The cores that the process may run on and has the quota for.
int usable_cores() {
  static const double quota = std::ceil(cgroup_limits().cores);
  const int allowed = std::min(tbb::info::default_concurrency(), kMostThreads);
  return static_cast<int>(std::min<double>(allowed, quota));
}

void poll(RunScope::State& run) {
  run.last_poll = Clock::now();
  if (run.control.cancelled && run.control.cancelled()) {
    run.stopped = true;
  }
  if (run.control.progress) {
    std::unique_lock lock(run.stage_mutex);
    const std::optional<std::string> stage = run.stage;
    const Index total = run.stage_total;
    lock.unlock();
    if (stage) {
      run.control.progress({.stage = *stage, .done = run.stage_done, .total = total});
    }
  }
}

/// Makes a worker thread part of a run for the length of one task.
class Joined {
 public:
  explicit Joined(RunScope::State* run) : previous_(std::exchange(current_run(), run)) {}
  ~Joined() { current_run() = previous_; }
  Joined(const Joined&) = delete;
  Joined& operator=(const Joined&) = delete;

 private:
  RunScope::State* previous_;
  SerialOpenMp serial_;
};

}  // namespace

RunScope::RunScope(const Control& control) {
  if (current_run() != nullptr) {
    return;
  }
  if (control.threads < 0) {
    fail("threads must be 0 (all cores) or more, not {}", control.threads);
  }
  state_ = std::make_unique<State>();
  state_->control = control;
  ProcessThreads::instance().enter();
  current_run() = state_.get();
}

RunScope::~RunScope() {
  if (state_) {
    state_->arena.reset();
    // The main thread stays: to attach it again, glibc would parse /proc/self/maps, for 3 ms.
    if (state_->new_to_tbb && !on_main_thread()) {
      detach_from_tbb();
    }
    current_run() = nullptr;
    ProcessThreads::instance().leave();
  }
}

void checkpoint() {
  RunScope::State* run = current_run();
  if (run == nullptr) {
    return;
  }
  if (std::this_thread::get_id() == run->owner && !run->stopped &&
      Clock::now() - run->last_poll >= kPollInterval) {
    poll(*run);
  }
  if (run->stopped) {
    throw Interrupted();
  }
}

Stage::Stage(std::string_view name, Index total) {
  RunScope::State* run = current_run();
  if (run == nullptr || !run->control.progress) {
    return;
  }
  const std::scoped_lock lock(run->stage_mutex);
  if (!run->stage) {
    run->stage = name;
    run->stage_total = total;
    run->stage_done = 0;
    shown_in_ = run;
  }
}

Stage::~Stage() {
  if (shown_in_ != nullptr) {
    const std::scoped_lock lock(shown_in_->stage_mutex);
    shown_in_->stage.reset();
  }
}

void Stage::advance(Index steps) {
  if (shown_in_ != nullptr) {
    shown_in_->stage_done += steps;
  }
  checkpoint();
}

void parallel_for(Index count, const std::function<void(Index)>& task) {
  const RunScope scope({});
  RunScope::State* run = current_run();
  const auto run_task = [&](Index index) {
    const Joined joined(run);
    checkpoint();
    task(index);
  };
  if (count <= 1 || run->control.threads == 1 || ProcessThreads::instance().workers_lost()) {
    for (Index index = 0; index < count; ++index) {
      run_task(index);
    }
    return;
  }
  if (!run->arena) {
    run->new_to_tbb =
        tbb::this_task_arena::current_thread_index() == tbb::task_arena::not_initialized;
    const int cores = usable_cores();
    run->arena.emplace(run->control.threads > 0 ? std::min(run->control.threads, cores) : cores);
  }
  // Isolation keeps a thread that waits here from starting an outer task, which would pile up
  // that task's memory on top of this one's.
  run->arena->execute([&] {
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(Index{0}, count, run_task, tbb::simple_partitioner()); });
  });
}

void parallel_ranges(Index total, Index most, const std::function<void(Range)>& task) {
  const Index parts = ceil_div(total, std::max<Index>(most, 1));
  parallel_for(parts, [&](Index part) { task(even_part(total, parts, part)); });
}

}  // namespace viewfold
