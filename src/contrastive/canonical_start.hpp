#pragma once

#include <vector>

#include "training/method.hpp"

namespace viewfold {

/// Where the stochastic solver starts, and the metric that it descends in.
struct CanonicalStart {
  struct Part {
    /// Ridge CCA, each component times its correlation. Embedded rows have a mean square length of
    /// 1.
    MatrixF weights;
    MatrixF preconditioner;  ///< the inverse of the shrunk covariance
    double freedom = 0;      ///< the effective number of columns under that shrinkage
  };
  std::vector<Part> views;
};

/// From the Gram matrix of `rows` centred rows of the views that lie at `columns`.
CanonicalStart canonical_start(const Matrix& gram, Index rows, const std::vector<Range>& columns,
                               const Components& components);

}  // namespace viewfold
