#pragma once

#include <memory>
#include <string_view>

#include "viewfold/fit.hpp"

namespace viewfold {

/// Fits any number of methods and settings to one set of training rows, and keeps what they share
/// (scaling, moments, graphs, factorisations) between them. Use it from one thread at a time.
class Fitter {
 public:
  /// Checks the shapes. The views' numbers are shared, not copied.
  explicit Fitter(Dataset data);
  ~Fitter();
  Fitter(const Fitter&) = delete;
  Fitter& operator=(const Fitter&) = delete;
  Fitter(Fitter&&) noexcept;
  Fitter& operator=(Fitter&&) noexcept;

  enum class Detail : bool {
    embedding_only,  ///< enough to transform: no loadings, correlations or reference rows
    full
  };

  Model fit(std::string_view method_name, const Settings& given, Detail detail = Detail::full);

  /// Refuses what no method could fit. Returns what looks wrong in the data, a line each.
  std::vector<std::string> check();

  /// Whether whole-number labels could be measurements as well as classes.
  bool labels_are_ambiguous();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace viewfold
