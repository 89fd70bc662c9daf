#include "linalg/krylov.hpp"

#include "linalg/parallel.hpp"

namespace viewfold {
namespace {

constexpr Index kBlocksHeld = 6;
constexpr Index kBlocksKeptOnRestart = 2;

/// Orthonormal columns for the part of `block` outside `basis`. Dependent columns are dropped.
Matrix orthonormal_remainder(ConstBlock basis, Matrix block) {
  constexpr double kDependent = 1e-12;
  // The second round removes what rounding left after the first.
  for (int round = 0; round < 2 && block.cols() > 0; ++round) {
    const Vector lengths = block.colwise().norm();
    block *= (lengths.array() > 0).select(lengths.cwiseInverse(), 0).matrix().asDiagonal();
    multiply<double>(basis, Op::plain, product_tn(basis, block), Op::plain, block, -1, 1);
    const Eigenpairs axes = all_eigenpairs(gram(block));
    const Index rank = (axes.values.array() > kDependent).count();
    block = product(block, axes.vectors.leftCols(rank) *
                               axes.values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal());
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
    const Matrix vectors = product(basis.leftCols(held), ritz.vectors.leftCols(tracked));
    Matrix residuals = product(images.leftCols(held), ritz.vectors.leftCols(tracked));
    residuals -= vectors * ritz.values.head(tracked).asDiagonal();
    const bool converged = residuals.leftCols(wanted).colwise().norm().maxCoeff() <=
                           options.tolerance * ritz.values.cwiseAbs().maxCoeff();
    const bool finished = converged || products >= options.most_products;
    if (!finished) {
      if (options.stiffness.size() > 0) {
        const double top = ritz.values.head(tracked).cwiseAbs().maxCoeff();
        residuals.array().colwise() /= options.stiffness.array() + top;
      }
      directions = orthonormal_remainder(basis.leftCols(held), std::move(residuals));
    }
    if (finished || directions.cols() == 0) {
      return {.pairs = {ritz.values.head(wanted), vectors.leftCols(wanted)},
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
