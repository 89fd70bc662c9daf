#pragma once

#include <optional>
#include <vector>

#include "viewfold/fit.hpp"

namespace viewfold {

/// One fit, with its components in the order and sign of the model's.
struct AlignedFit {
  std::vector<Matrix> weights;   ///< per view
  std::vector<Matrix> loadings;  ///< per view
  std::vector<bool> has;         ///< per component, whether this fit has one for it
  Vector correlations;           ///< per component, on the rows left out; empty if too few are
  double left_out = 0;           ///< the share of the groups or rows that it did not see
};

/// Draws resamples of a data set and fits a model's method to them.
class Resampler {
 public:
  /// `data` holds the model's views in its order. `model` must outlive this.
  Resampler(const Model& model, Dataset data, Index components);

  /// The groups, or the rows if there are none.
  [[nodiscard]] Index unit_count() const { return std::ssize(units_); }
  /// Sets of units that each keep their size: the classes of a supervised method, or else all.
  [[nodiscard]] Index stratum_count() const { return std::ssize(strata_); }

  /// Its correlations are on its own rows.
  [[nodiscard]] AlignedFit whole() const;

  /// Throws InputError if the method refuses the rows that were drawn.
  [[nodiscard]] AlignedFit resample(Index seed, Index number) const;

 private:
  [[nodiscard]] Model refit(const Dataset& rows, const Settings& settings) const;
  /// With its correlations on `rows`.
  [[nodiscard]] AlignedFit aligned(const Model& fit, const std::vector<Index>& rows) const;

  const Model* model_;
  Dataset data_;
  Index components_;
  Settings settings_;
  Settings resample_settings_;
  std::vector<std::vector<Index>> units_;
  std::vector<std::vector<Index>> strata_;
  std::vector<Matrix> scores_;  // the model's, standardised
};

}  // namespace viewfold
