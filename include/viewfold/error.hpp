#pragma once

#include <stdexcept>

namespace viewfold {

/// The data, a file or an option cannot be used. The message names the cause and the fix.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The work would need more memory than is left. The message gives the estimate.
class TooLarge : public InputError {
 public:
  using InputError::InputError;
};

/// Control::cancelled asked for the work to stop.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace viewfold
