#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "viewfold/error.hpp"

namespace viewfold {

/// Runs each test in an empty folder of its own.
class ScratchFolder : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(folder_);
    std::filesystem::current_path(folder_);
  }

  void TearDown() override {
    std::filesystem::current_path(start_);
    std::filesystem::remove_all(folder_);
  }

  static std::string put(const std::string& name, std::string_view bytes) {
    std::ofstream(name, std::ios::binary) << bytes;
    return name;
  }

  static std::string contents(const std::string& name) {
    std::ifstream file(name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  static std::ptrdiff_t file_count() {
    return std::distance(std::filesystem::directory_iterator("."), {});
  }

 private:
  std::filesystem::path start_ = std::filesystem::current_path();
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("viewfold-test-" + std::to_string(getpid()));
};

/// Succeeds if `action` throws an InputError whose message holds `words`.
template <class Action>
testing::AssertionResult refuses(Action action, std::string_view words) {
  try {
    action();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "wanted \"" << words << "\" in: " << error.what();
  }
  return testing::AssertionFailure() << "accepted, but wanted \"" << words << '"';
}

}  // namespace viewfold
