#pragma once

#include "sparse/columns.hpp"

namespace viewfold {

/// Soft-thresholds g = Z^T u + shift so that `keep` entries are left, for one u after another.
///
/// Most calls read only a shortlist of columns. With u = a u0 + r, where u0 is the u of the last
/// full pass, a column z has |z . u| <= |a| |z . u0| + |z| |r|. While that is below the threshold
/// for every column off the list, the result is that of a full pass (safe screening).
class Selector {
 public:
  /// `columns` must outlive this.
  Selector(const Columns& columns, Index keep) : columns_(&columns), keep_(keep) {}

  /// Of length 1, or empty if no entry of g exceeds `negligible`. Columns that tie for the last
  /// place are all kept. `shift` must list the same columns in every call.
  SparseWeights select(const Vector& u, const SparseWeights& shift, double negligible);

 private:
  void add(const SparseWeights& shift);
  void make_shortlist(const Vector& u, const SparseWeights& shift);
  [[nodiscard]] double threshold(const std::vector<Index>& among, Index keep) const;
  [[nodiscard]] SparseWeights shrunk(const std::vector<Index>& among, double level,
                                     double negligible) const;

  const Columns* columns_;
  Index keep_;
  Vector gradient_;  // g; current only on the shortlist
  std::vector<Index> shortlist_;
  Vector direction_;         // u0, of length 1
  double largest_left_ = 0;  // of |z . u0| off the list
};

}  // namespace viewfold
