#include "linalg/krylov.hpp"

#include "base/parallel.hpp"

namespace viewfold {
namespace {

constexpr Index kBlocksInBasis = 6;
constexpr Index kBlocksKeptOnRestart = 2;

/// Block Gram-Schmidt against `basis`, then SVQB within `block`. Dependent columns are dropped.
Matrix orthonormalise_against(ConstBlock basis, Matrix block) {
  constexpr double kDependent = 1e-12;
  // A second round removes what rounding left, if the first had to stretch a direction this short.
  constexpr double kShort = 1e-4;
  for (int round = 0; round < 2 && block.cols() > 0; ++round) {
    const Matrix overlaps = product_tn(basis, block);
    multiply<double>(basis, Op::plain, overlaps, Op::plain, block, -1, 1);
    const Matrix products = gram(block);
    const Eigen::ArrayXd squares =
        products.diagonal() + overlaps.colwise().squaredNorm().transpose();
    const Vector inverse_norms = (squares > 0).select(squares.rsqrt(), 0);
    const Eigenpairs axes =
        all_eigenpairs(inverse_norms.asDiagonal() * products * inverse_norms.asDiagonal());
    const Index rank = (axes.values.array() > kDependent).count();
    block = product(block, inverse_norms.asDiagonal() * axes.vectors.leftCols(rank) *
                               axes.values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal());
    if (axes.values.minCoeff() > kShort) {
      break;
    }
  }
  return block;
}

}  // namespace

KrylovResult krylov_eigenpairs(const SymmetricOperator& apply, Matrix start, Index count,
                               const KrylovOptions& options) {
  const Index width = start.cols();
  Matrix basis(start.rows(), kBlocksInBasis * width);
  Matrix images(start.rows(), basis.cols());  // the operator times the basis
  Matrix projected = Matrix::Zero(basis.cols(), basis.cols());
  Index dimension = 0;
  Matrix directions = orthonormalise_against(basis.leftCols(0), std::move(start));
  Stage stage("eigenvectors", 0);
  for (Index products = 1;; ++products) {
    const Index added = directions.cols();
    basis.middleCols(dimension, added) = directions;
    images.middleCols(dimension, added) = apply(directions);
    projected.block(dimension, 0, added, dimension + added) =
        product_tn(images.middleCols(dimension, added), basis.leftCols(dimension + added));
    dimension += added;
    stage.advance();

    // Rayleigh-Ritz
    const Eigenpairs ritz = all_eigenpairs(projected.topLeftCorner(dimension, dimension));
    const Index tracked = std::min(width, dimension);
    const Index wanted = std::min(count, dimension);
    const auto ritz_vectors = ritz.vectors.leftCols(tracked);
    // Relative to the largest eigenvalue, so that their squares neither overflow nor vanish.
    const double size = ritz.values.cwiseAbs().maxCoeff();
    const Matrix relative = ritz_vectors / (size > 0 ? size : 1);
    Matrix residuals = product(images.leftCols(dimension), relative);
    multiply<double>(basis.leftCols(dimension), Op::plain,
                     relative * ritz.values.head(tracked).asDiagonal(), Op::plain, residuals, -1,
                     1);
    const bool converged =
        std::sqrt(gram(residuals.leftCols(wanted)).diagonal().maxCoeff()) <= options.tolerance;
    const bool finished = converged || products >= options.most_products;
    if (!finished) {
      if (options.preconditioner.size() > 0) {
        const double top = ritz.values.head(tracked).cwiseAbs().maxCoeff();
        residuals.array().colwise() *= (options.preconditioner.array() + top).inverse().eval();
      }
      directions = orthonormalise_against(basis.leftCols(dimension), std::move(residuals));
    }
    if (finished || directions.cols() == 0) {
      return {.pairs = {ritz.values.head(wanted),
                        product(basis.leftCols(dimension), ritz_vectors.leftCols(wanted))},
              .converged = converged || !finished};
    }

    if (dimension + directions.cols() > basis.cols()) {  // thick restart
      const Index kept = kBlocksKeptOnRestart * width;
      basis.leftCols(kept) = product(basis.leftCols(dimension), ritz.vectors.leftCols(kept));
      images.leftCols(kept) = product(images.leftCols(dimension), ritz.vectors.leftCols(kept));
      projected.topLeftCorner(kept, kept) = ritz.values.head(kept).asDiagonal();
      dimension = kept;
    }
  }
}

}  // namespace viewfold
