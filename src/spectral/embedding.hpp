#pragma once

#include "graph/graphs.hpp"
#include "linalg/chebyshev.hpp"
#include "spectral/per_view.hpp"
#include "viewfold/methods/related.hpp"

// Embeddings of the training rows by the lowest eigenvectors of sparse matrices over them.
namespace viewfold {

/// Each view's nearest rows, found once per training set.
const std::vector<Neighbours>& view_neighbours(TrainingSet& data,
                                               const NeighbourhoodOptions& options);

/// For each row that lacks view m, its mean row in the graphs of the views that it has; zero for
/// the others. Without these edges such a row would be an eigenvector of its own.
Graph borrowed_rows(TrainingSet& data, const std::vector<Graph>& graphs, std::size_t m);

/// From the inner products of a row's neighbours and, last, of the row itself: their weights.
using LocalWeights = std::function<Vector(const Matrix& products)>;

/// Per view, (I - W)^T (I - W), where row i of W holds the weights of the neighbours of row i,
/// scaled to sum to 1. If `centred`, the products are taken about row i.
std::vector<SymmetricOperator> reconstruction_errors(TrainingSet& data,
                                                     const NeighbourhoodOptions& options,
                                                     bool centred, const LocalWeights& weigh);

/// Finds lowest eigenvectors again and again, each time starting from the last.
class LowestVectors {
 public:
  LowestVectors(Index rows, Index count);

  /// Leaves out the constant vector, which must be an eigenvector.
  Eigenpairs of_nonconstant(const SymmetricOperator& apply);
  Eigenpairs of(const SymmetricOperator& apply);

  [[nodiscard]] bool converged() const { return converged_; }

 private:
  std::optional<Eigenpairs> by_inverse(const SymmetricOperator& apply);

  Index count_;
  Matrix block_;
  double shift_ = 0;  // above 0 once the polynomial filter has proved too slow
  bool converged_ = true;
};

/// Minimises sum_m a_m^r tr(Y^T L_m Y) over orthonormal Y beyond the lowest eigenvector and over
/// weights a that sum to 1, and regresses Y on each view.
Solution weighted_embedding(const RowSpace& space, const std::vector<SymmetricOperator>& matrices,
                            const MseOptions& options);

}  // namespace viewfold
