#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "graph/candidates.hpp"
#include "linalg/aligned.hpp"

// float32 products give a lower bound on every distance. The few rows that the bounds do not rule
// out are then measured in float64, so a search is exact at the speed of sgemm.
namespace viewfold {

Vector squared_lengths(const ScaledView& rows, RowSet order);

/// A power of two that brings the longest row to about length 1, well inside float32's range.
double normalising_scale(double longest_squared);

/// `rows` are already multiplied by `factor`, and `lengths` are not.
Candidates::Side make_side(const ScaledView& rows, RowSet order, const Vector& lengths,
                           double factor);

/// A block of rows from one side of a search, packed in float32 for the screening kernel.
class Band {
 public:
  enum class Role : bool { queries, references };

  /// The positions of references must be a run.
  Band(const Candidates::Side& side, RowSet positions, Role role);

  /// Which references a query is offered.
  struct PairFilter {
    /// Their positions, which may not decrease from one query to the next; null for all.
    std::function<Range(Index query)> allowed;
    /// If given, a group per position: references of the query's own are left out.
    std::span<const std::int32_t> groups;
    bool symmetric = false;  ///< whether the query is offered to them too
  };

  /// Offers `candidates` each pair that passes the filter and that its lower bound cannot rule out.
  void screen_against(const Band& references, Candidates& candidates,
                      const PairFilter& filter) const;

 private:
  RowSet positions_;
  Index depth_;
  Aligned<float> values_;
  std::vector<float> terms_;  // each row's share of the lower bounds
};

std::vector<std::unique_ptr<Band>> reference_bands(const Candidates::Side& side,
                                                   const std::vector<Range>& bands);

}  // namespace viewfold
