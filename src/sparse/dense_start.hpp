#pragma once

#include <optional>

#include "sparse/start_rows.hpp"
#include "sparse/sweeps.hpp"

namespace viewfold {

/// The components that sparse CCA would have with every column kept: the leading eigenvectors of
/// the matrix whose blocks are links(m, v) Z_m^T Z_v, which is never formed. Each is found by its
/// own Lanczos iteration on first use, so none depends on how many are wanted.
class DenseStart {
 public:
  DenseStart(StartRows rows, Matrix links);

  /// The scores of component k, or nothing if the views share no further direction.
  std::optional<SparseComponent> component(Index k);

 private:
  [[nodiscard]] std::vector<Vector> scores_of(const Vector& stacked) const;
  [[nodiscard]] Vector without_found(Vector stacked) const;
  bool find_next();

  std::vector<Columns> blocks_;
  std::vector<Index> row_places_;
  Matrix links_;
  std::vector<Range> places_;
  std::vector<Vector> found_;
  double least_value_ = 0;  // that is more than rounding
};

}  // namespace viewfold
