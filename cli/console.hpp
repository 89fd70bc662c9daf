#pragma once

#include <chrono>
#include <string_view>

#include "viewfold/control.hpp"

namespace viewfold::cli {

/// The program's standard streams and signals: results on standard output, and notes and a line of
/// progress on standard error.
class Console {
 public:
  Console(int threads, bool quiet);
  ~Console() { clear(); }
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  Console(Console&&) = delete;
  Console& operator=(Console&&) = delete;

  [[nodiscard]] const Control& control() const { return control_; }

  void print(std::string_view text);
  void note(std::string_view line);

  /// Shown even when quiet.
  void warn(std::string_view line);

  /// Takes the progress line off the terminal.
  void clear();

  /// Throws Interrupted if the user has asked to stop. Call it before replacing a file.
  static void stop_if_asked();

  /// The signal that asked the program to stop, or 0.
  static int stop_signal();

 private:
  void show(const Progress& progress);

  Control control_;
  bool quiet_;
  bool showing_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace viewfold::cli
