#include "console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "viewfold/error.hpp"
#include "viewfold/io.hpp"

namespace viewfold::cli {
namespace {

std::atomic<int> caught = 0;

// Work stops at its next checkpoint. One long factorisation has none, so an alarm bounds the wait.
void on_signal(int number) {
  constexpr unsigned kPatience = 5;
  if (number == SIGALRM) {
    _exit(128 + (caught != 0 ? caught.load() : number));
  }
  if (caught.exchange(number) == 0) {
    alarm(kPatience);
  }
}

void catch_signals() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGALRM, &action, nullptr);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console(int threads, bool quiet)
    : control_{.threads = threads, .cancelled = [] { return caught != 0; }}, quiet_(quiet) {
  catch_signals();
  if (!quiet && isatty(STDERR_FILENO) != 0) {
    control_.progress = [this](const Progress& progress) { show(progress); };
  }
}

void Console::show(const Progress& progress) {
  constexpr std::int64_t kBar = 24;
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (seconds < 0.25) {
    return;  // quick work would only flicker
  }
  std::string count = fmt::format("{}", progress.done);
  if (progress.total > 0) {
    const std::string filled(kBar * std::min(progress.done, progress.total) / progress.total, '#');
    count = fmt::format("[{:.<{}}] {}/{}", filled, kBar, progress.done, progress.total);
  }
  const std::string line = fmt::format("{} {}  {:.0f} s", progress.stage, count, seconds);
  std::fputs(fmt::format("\r{:.{}}\x1b[K", line, terminal_width() - 1).c_str(), stderr);
  showing_ = true;
}

void Console::clear() {
  if (showing_) {
    std::fputs("\r\x1b[K", stderr);
    showing_ = false;
  }
}

void Console::print(std::string_view text) {
  clear();
  io::write_text("-", text);
}

void Console::note(std::string_view line) {
  if (!quiet_) {
    warn(line);
  }
}

void Console::warn(std::string_view line) {
  clear();
  std::fputs(fmt::format("{}\n", line).c_str(), stderr);
}

void Console::stop_if_asked() {
  if (caught != 0) {
    throw Interrupted();
  }
}

int Console::stop_signal() { return caught; }

}  // namespace viewfold::cli
