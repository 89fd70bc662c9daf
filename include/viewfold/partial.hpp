#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "viewfold/fit.hpp"

namespace viewfold {

/// The moments of rows that arrive in pieces: enough to fit any method whose MethodInfo says
/// `from_moments`, with the result of one fit on all the rows. It holds (sum of widths)^2 numbers
/// and no rows, so a model made from it predicts by the nearest class mean.
class PartialFit {
 public:
  /// Every piece has the same views and columns, and either all have labels or none. A piece may
  /// lack some classes. A piece that is refused leaves the moments as they were.
  void add(const Views& views, const Labels& labels = {}, const Control& control = {});

  void merge(const PartialFit& other);

  [[nodiscard]] Index rows() const;

  [[nodiscard]] Model fit(std::string_view method, const Settings& settings = {},
                          const Control& control = {}) const;

  /// For passing between processes of the same version. It is not a file format.
  [[nodiscard]] std::string to_bytes() const;
  static PartialFit from_bytes(std::string_view bytes);

  struct State;  ///< internal
  [[nodiscard]] const State& state() const;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace viewfold
