#include "linalg/krylov.hpp"

#include "base/parallel.hpp"

namespace viewfold {
namespace {

constexpr Index kBlocksHeld = 6;
constexpr Index kBlocksKeptOnRestart = 2;

/// Orthonormal columns for the part of `block` outside `basis`. Dependent columns are dropped.
Matrix orthonormal_remainder(ConstBlock basis, Matrix block) {
  constexpr double kDependent = 1e-12;
  // A second round removes what rounding left, if the first had to stretch a direction this short.
  constexpr double kShort = 1e-4;
  for (int round = 0; round < 2 && block.cols() > 0; ++round) {
    const Matrix along = product_tn(basis, block);
    multiply<double>(basis, Op::plain, along, Op::plain, block, -1, 1);
    const Matrix products = gram(block);
    const Eigen::ArrayXd squares = products.diagonal() + along.colwise().squaredNorm().transpose();
    const Vector units = (squares > 0).select(squares.rsqrt(), 0);
    const Eigenpairs axes = all_eigenpairs(units.asDiagonal() * products * units.asDiagonal());
    const Index rank = (axes.values.array() > kDependent).count();
    block = product(block, units.asDiagonal() * axes.vectors.leftCols(rank) *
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
  Matrix basis(start.rows(), kBlocksHeld * width);
  Matrix images(start.rows(), basis.cols());  // the operator times the basis
  Matrix projected = Matrix::Zero(basis.cols(), basis.cols());
  Index held = 0;
  Matrix directions = orthonormal_remainder(basis.leftCols(0), std::move(start));
  Stage stage("eigenvectors", 0);
  for (Index products = 1;; ++products) {
    const Index added = directions.cols();
    basis.middleCols(held, added) = directions;
    images.middleCols(held, added) = apply(directions);
    projected.block(held, 0, added, held + added) =
        product_tn(images.middleCols(held, added), basis.leftCols(held + added));
    held += added;
    stage.advance();

    const Eigenpairs ritz = all_eigenpairs(projected.topLeftCorner(held, held));
    const Index tracked = std::min(width, held);
    const Index wanted = std::min(count, held);
    const auto leading = ritz.vectors.leftCols(tracked);
    // Relative to the largest eigenvalue, so that their squares neither overflow nor vanish.
    const double size = ritz.values.cwiseAbs().maxCoeff();
    const Matrix relative = leading / (size > 0 ? size : 1);
    Matrix residuals = product(images.leftCols(held), relative);
    multiply<double>(basis.leftCols(held), Op::plain,
                     relative * ritz.values.head(tracked).asDiagonal(), Op::plain, residuals, -1,
                     1);
    const bool converged =
        std::sqrt(gram(residuals.leftCols(wanted)).diagonal().maxCoeff()) <= options.tolerance;
    const bool finished = converged || products >= options.most_products;
    if (!finished) {
      if (options.stiffness.size() > 0) {
        const double top = ritz.values.head(tracked).cwiseAbs().maxCoeff();
        residuals.array().colwise() *= (options.stiffness.array() + top).inverse().eval();
      }
      directions = orthonormal_remainder(basis.leftCols(held), std::move(residuals));
    }
    if (finished || directions.cols() == 0) {
      return {.pairs = {ritz.values.head(wanted),
                        product(basis.leftCols(held), leading.leftCols(wanted))},
              .converged = converged || !finished};
    }

    if (held + directions.cols() > basis.cols()) {
      const Index kept = kBlocksKeptOnRestart * width;
      basis.leftCols(kept) = product(basis.leftCols(held), ritz.vectors.leftCols(kept));
      images.leftCols(kept) = product(images.leftCols(held), ritz.vectors.leftCols(kept));
      projected.topLeftCorner(kept, kept) = ritz.values.head(kept).asDiagonal();
      held = kept;
    }
  }
}

}  // namespace viewfold
