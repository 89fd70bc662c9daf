#pragma once

#include "sparse/columns.hpp"
#include "viewfold/model.hpp"

// One sparse component: unit weights w_m with a few nonzero entries each that raise
//   sum over pairs m < v of links(m, v) (Z_m w_m) . (Z_v w_v),
// by soft-thresholding one block's gradient at a time.
namespace viewfold {

struct SparseComponent {
  std::vector<SparseWeights> weights;  ///< per block
  std::vector<Vector> scores;          ///< per block, after deflation
  Matrix products;                     ///< per pair of blocks, its term of the sum without the link
};

struct SparseBlock {
  const Columns* columns = nullptr;
  Index keep = 0;
  /// Deflation of the rows: orthonormal scores that are projected out of the block.
  std::vector<Vector> removed;
};

struct SweepLimits {
  Index max_iter = 0;
  double tol = 0;
};

struct SparseProblem {
  std::vector<SparseBlock> blocks;
  Matrix links;  ///< symmetric, with a zero diagonal
  /// Deflation of the cross-products: Z_m^T Z_v loses products(m, v) w_m w_v^T for each of these.
  std::vector<SparseComponent> subtracted;
  SweepLimits limits;
};

/// The sum of the other blocks' scores, each times its link with block m.
Vector pull_on(const Matrix& links, const std::vector<Vector>& scores, Index m);

/// `scores` without its parts along the block's removed scores.
Vector deflated(const SparseBlock& block, Vector scores);

/// Sweeps from the scores of `start`, and from its weights if it has any. A block whose scores are
/// zero goes first. Adds to the summary's loss history, and notes a failure to converge.
SparseComponent sweep_from(SparseComponent start, const SparseProblem& problem,
                           const SweepLimits& limits, Summary& summary);

}  // namespace viewfold
