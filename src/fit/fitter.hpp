#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "fit/usable_rows.hpp"
#include "viewfold/fit.hpp"

namespace viewfold {

struct HeldOut;

/// Fits any number of methods and settings to one set of training rows, and keeps what they share
/// (scaling, moments, graphs, factorisations) between them. Use it from one thread at a time.
class Fitter {
 public:
  /// Checks the shapes. The views' numbers are shared, not copied.
  explicit Fitter(const Dataset& data);
  ~Fitter();
  Fitter(const Fitter&) = delete;
  Fitter& operator=(const Fitter&) = delete;
  Fitter(Fitter&&) noexcept;
  Fitter& operator=(Fitter&&) noexcept;

  enum class Detail : std::uint8_t {
    embedding_only,  ///< enough to transform
    described,       ///< that, with loadings and correlations
    fused_head,      ///< enough to predict from all the views
    heads,           ///< enough to predict from any
    full             ///< everything, and the reference rows and warnings
  };

  /// If `held_out` is given, it gets the head's predictions of rows that it had not seen.
  Model fit(std::string_view method_name, const Settings& given, Detail detail = Detail::full,
            HeldOut* held_out = nullptr);

  /// Lets each later fit start from the one before it, where the method can. A result may then
  /// depend on the order of the fits, so this is for tuning paths only.
  void warm_start();

  /// Refuses what no method could fit. Returns what looks wrong in the data, a line each.
  std::vector<std::string> check();

  /// Whether whole-number labels could be measurements as well as classes.
  bool labels_are_ambiguous();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Whether several folds of this data may be held and worked on at once.
bool is_small(const Dataset& data);

}  // namespace viewfold
