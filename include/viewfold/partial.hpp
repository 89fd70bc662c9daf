#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "viewfold/fit.hpp"

namespace viewfold {

/// The moments of rows that arrive in pieces: enough to fit any method whose MethodInfo says
/// `from_moments`, with the result of one fit on all the rows. It holds (sum of widths)^2 numbers
/// and, if there are labels, up to 2,000 rows to calibrate the head on. Its models hold none.
class PartialFit {
 public:
  PartialFit() = default;

  /// For a fit with this `preprocess`, whose first row is number `first_row` of all that will be
  /// merged, counting from 0. With those numbers right, the head is that of one fit too.
  explicit PartialFit(std::string preprocess, Index first_row = 0)
      : preprocess_(std::move(preprocess)), first_row_(first_row) {}

  /// Every piece has the same views and columns. A piece may lack values, labels or some classes,
  /// but has no covariates. A piece that is refused leaves the moments as they were.
  void add(const Views& views, const Labels& labels = {}, const Control& control = {});

  /// The other's rows follow these.
  void merge(const PartialFit& other);

  [[nodiscard]] Index rows() const;

  /// A piece's views and columns in the order of the first piece.
  [[nodiscard]] Views match(const Views& views) const;

  [[nodiscard]] Model fit(std::string_view method, const Settings& settings = {},
                          const Control& control = {}) const;

  /// For passing between processes of the same version. It is not a file format.
  [[nodiscard]] std::string to_bytes() const;
  static PartialFit from_bytes(std::string_view bytes);

  struct State;  ///< internal
  [[nodiscard]] const State& state() const;

 private:
  std::string preprocess_ = "none";
  Index first_row_ = 0;
  std::shared_ptr<const State> state_;
};

}  // namespace viewfold
