#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "viewfold/labels.hpp"
#include "viewfold/view.hpp"

namespace viewfold {

/// Rows count from 0.
struct Split {
  std::vector<Index> train;               ///< the rows to fit on
  std::vector<Index> test;                ///< the rows to score
  std::string protocol = "given splits";  ///< splits with the same text are averaged together
  std::vector<Index> unlabelled;          ///< further rows to fit on, without their labels
};

/// A row per sample and a column per split: 1 trains, 2 tests and 0 is left out.
using SplitRoles = MatrixOf<std::int8_t>;

std::vector<Split> splits_from_roles(const SplitRoles& roles);
SplitRoles roles_of(const std::vector<Split>& splits, Index n_samples);

/// Views with all that belongs to their rows: what `fit`, `evaluate` and `tune` take and the
/// readers give. Every field but `views` may be empty.
struct Dataset {
  std::string name;                       ///< for the titles of tables
  Views views;                            ///< each with a row per sample
  Labels labels;                          ///< a class or a number per row
  Labels groups;                          ///< a group is never on both sides of a split or a fold
  std::vector<Split> splits;              ///< for `evaluate`, in place of drawn ones
  std::vector<std::string> sample_names;  ///< one per row
  Vector weights;  ///< per row, in training the head; a row of weight 0 is left out of the fit
  Covariates covariates;  ///< regressed out of every view

  [[nodiscard]] Index rows() const { return views.empty() ? 0 : views.front().rows(); }

  /// A copy of the given rows, without the splits. Its views are `with_covariates`.
  [[nodiscard]] Dataset take_rows(std::span<const Index> chosen) const;
};

/// A sentence on the rows that hold no value in any view, such as "2 rows hold no value in any
/// view: 'H1', 'H9'"; empty if there is none.
std::string describe_empty_rows(const Dataset& data);

}  // namespace viewfold
