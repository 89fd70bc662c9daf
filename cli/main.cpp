#include <cstdio>
#include <exception>
#include <new>

#include "arguments.hpp"
#include "console.hpp"
#include "viewfold/error.hpp"

namespace {

constexpr int kFault = 1;
constexpr int kBadInput = 2;

int give_up(const char* message, int status) {
  // A signal also makes a blocked read or write fail, and that failure is not the news.
  if (const int signal = viewfold::cli::Console::stop_signal(); signal != 0) {
    message = "interrupted";
    status = 128 + signal;
  }
  std::fprintf(stderr, "viewfold: %s\n", message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (const auto arguments = viewfold::cli::parse(argc, argv)) {
      viewfold::cli::Console console(arguments->threads, arguments->quiet);
      arguments->command(*arguments, console);
    }
    return 0;
  } catch (const viewfold::InputError& error) {
    return give_up(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return give_up("out of memory", kFault);
  } catch (const std::exception& error) {
    return give_up(error.what(), kFault);
  }
}
