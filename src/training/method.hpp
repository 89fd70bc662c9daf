#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "training/training_set.hpp"
#include "viewfold/fit.hpp"

namespace viewfold {

struct KernelMap {
  ScaledView view;
  std::vector<Index> landmarks;  ///< rows of `view`
  double bandwidth = 0;
  Vector offset;
};

/// A view's training scores as rows * weights, where that is cheaper than embedding its rows.
struct Shortcut {
  ScaledView rows;
  Matrix weights;
};
using Shortcuts = std::map<std::size_t, Shortcut>;

/// What a head said of training rows that it had not seen.
struct HeldOut {
  std::vector<Index> rows;
  Predictions predictions;  ///< with probabilities, for classes
};

/// What a method hands back; the rest of the Model is made the same way for all of them.
struct Solution {
  std::vector<Matrix> weights;  ///< per view, on the scaled columns or on the landmarks
  std::vector<KernelMap> kernels;
  Summary summary;
  Shortcuts shortcuts;
  std::vector<Matrix> frequencies;  ///< per view, where the weights are on random features
  Head head;                        ///< only from a method whose embedding is its prediction
  HeldOut held_out;                 ///< of that head
  std::vector<FactorView> factors;  ///< per view, from GFA

  /// Adds the next view's weights, given on the columns of its compact form.
  void add_compact(TrainingSet& data, Matrix compact_weights);
};

struct Method {
  MethodInfo info;
  std::function<Solution(TrainingSet&, const Settings&)> solve;
  /// Whether a fit with fewer components is the leading columns of one with more.
  bool nested = true;
  /// Whether `shrinkage` acts on the views' own columns, and not on a kernel's features.
  std::function<bool(const Settings&)> shrinks_columns = [](const Settings&) { return true; };
  /// Whether the components are put in falling order of their training correlations.
  bool ordered_by_correlation = false;
  /// Whether a supervised method also trains on unlabelled rows, under labels guessed for them.
  bool self_trains = false;
  /// Lets a method give its own meaning to a common option.
  std::function<void(const Settings&, CommonOptions&)> adjust;
};

template <MethodOptions Options>
Method make_method(Solution (*solve)(TrainingSet&, const Options&), MethodInfo info) {
  Options defaults;
  CommonOptions common;
  OptionTable table;
  defaults.declare(table);
  common.declare(table);
  info.name = Options::kMethod;
  info.options = table.infos();
  return {.info = std::move(info), .solve = [solve](TrainingSet& data, const Settings& settings) {
            return solve(data, from_settings<Options>(settings));
          }};
}

/// How many components are wanted and possible.
struct Components {
  std::optional<Index> asked;
  Index preferred = 0;  ///< when none is asked for
  Index bound = 0;
  std::string_view reason;  ///< for the bound

  /// Throws InputError if more are asked for than the bound allows.
  [[nodiscard]] Index count() const;
  [[nodiscard]] Components within(Index other_bound, std::string_view other_reason) const;
};

// Options that several methods have.
void add_components(OptionTable& table, std::optional<Index>& field, std::string_view automatic);
void add_shrinkage(OptionTable& table, PerView& field);
void add_neighbours(OptionTable& table, Index& field);

}  // namespace viewfold
