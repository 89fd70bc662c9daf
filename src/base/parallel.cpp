#include "base/parallel.hpp"

#include <cblas.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/fail.hpp"

namespace viewfold {

using Clock = std::chrono::steady_clock;

struct RunScope::State {
  Control control;
  std::thread::id owner = std::this_thread::get_id();
  Clock::time_point last_poll;
  std::atomic<bool> stopped = false;
  std::optional<tbb::task_arena> arena;  // made on first use: a one-row transform needs none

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

/// OpenBLAS has one thread count per process. It is 1 while any of our calls runs, and the host
/// program's own setting otherwise.
class BlasThreads {
 public:
  static BlasThreads& instance() {
    static BlasThreads threads;
    return threads;
  }

  void hold() {
    const std::scoped_lock lock(mutex_);
    if (holders_++ == 0) {
      host_setting_ = openblas_get_num_threads();
      openblas_set_num_threads(1);
    }
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    if (--holders_ == 0) {
      openblas_set_num_threads(host_setting_);
    }
  }

 private:
  BlasThreads() {
    pthread_atfork([] { instance().before_fork(); }, [] { instance().mutex_.unlock(); },
                   [] { instance().mutex_.unlock(); });
  }

  // A child inherits oneTBB's record of its workers but not the workers, and would run on one
  // thread. Ending them before the fork lets both sides start new ones.
  void before_fork() {
    mutex_.lock();
    if (holders_ == 0) {
      tbb::task_scheduler_handle handle{tbb::attach{}};
      tbb::finalize(handle, std::nothrow);
    }
  }

  std::mutex mutex_;
  int holders_ = 0;
  int host_setting_ = 1;
};

/// Our loops take and free blocks of a few megabytes. glibc returns such blocks to the system, to
/// be faulted in again at once, until it has seen a larger one freed; so show it one.
void keep_working_memory() {
  static const bool done = [] {
    void* volatile block = std::malloc(std::size_t{24} << 20U);
    std::free(block);
    return true;
  }();
  (void)done;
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
  Joined(Joined&&) = delete;
  Joined& operator=(Joined&&) = delete;

 private:
  RunScope::State* previous_;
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
  keep_working_memory();
  BlasThreads::instance().hold();
  current_run() = state_.get();
}

RunScope::~RunScope() {
  if (state_) {
    state_.reset();
    current_run() = nullptr;
    BlasThreads::instance().release();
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
  if (count <= 1 || run->control.threads == 1) {
    for (Index index = 0; index < count; ++index) {
      run_task(index);
    }
    return;
  }
  if (!run->arena) {
    const int cores = std::min(tbb::info::default_concurrency(), kMostThreads);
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
