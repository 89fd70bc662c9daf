#pragma once

#include <optional>

#include "sparse/sweeps.hpp"

namespace viewfold {

/// The components that sparse CCA would have with every column kept: the leading eigenvectors of
/// the matrix whose blocks are links(m, v) Z_m^T Z_v, which is never formed. Each is found by its
/// own Lanczos iteration on first use, so none depends on how many are wanted.
class DenseStart {
 public:
  /// `blocks` may be any coordinates that keep the inner products of the views' rows.
  DenseStart(std::vector<Columns> blocks, Matrix links);

  /// The scores of component k, or nothing if the views share no further direction.
  std::optional<SparseComponent> component(Index k);

 private:
  [[nodiscard]] std::vector<Vector> scores_of(const Vector& stacked) const;
  [[nodiscard]] Vector without_found(Vector stacked) const;
  bool find_next();

  std::vector<Columns> blocks_;
  Matrix links_;
  std::vector<Range> places_;
  std::vector<Vector> found_;
  double least_value_ = 0;  // that is more than rounding
};

}  // namespace viewfold
