#include "linalg/chebyshev.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/random.hpp"

namespace viewfold {
namespace {

double estimated_ceiling(const SymmetricOperator& apply, Index n) {
  constexpr double kMargin = 1.05;  // a Ritz value lies below the eigenvalue
  Random random(0);
  const Matrix start = Matrix::NullaryExpr(n, 4, [&] { return random.near_normal(); });
  return kMargin * krylov_eigenpairs(apply, start, 1, {.tolerance = 1e-2}).pairs.values(0);
}

/// T_degree(A) block, with the polynomial kept within 1 on [cutoff, ceiling]. `image` is A block.
Matrix chebyshev_filtered(const SymmetricOperator& apply, Matrix block, const Matrix& image,
                          double cutoff, double ceiling, Index degree) {
  const double centre = (ceiling + cutoff) / 2;
  const double radius = (ceiling - cutoff) / 2;
  Matrix current = (image - (centre * block)) / radius;
  for (Index step = 1; step < degree; ++step) {
    checkpoint();
    block = ((2 / radius) * (apply(current) - (centre * current))) - block;
    block.swap(current);
  }
  return current;
}

/// The filter leaves the columns independent enough for a Cholesky factor, unless the bound on
/// the lowest eigenvalue was far off.
Matrix orthonormalised(Matrix block) {
  constexpr double kLeastPivot = 1e-6;
  block *= column_sums<double>(block.cwiseAbs2()).cwiseSqrt().cwiseInverse().asDiagonal();
  for (int round = 0; round < 2; ++round) {
    const std::optional<Matrix> lower = cholesky(gram(block));
    if (!lower || !(lower->diagonal().minCoeff() > kLeastPivot)) {
      return orthonormal_columns(std::move(block));
    }
    solve_right(*lower, Op::transpose, block);
    if (lower->diagonal().minCoeff() > 0.1) {
      break;
    }
  }
  return block;
}

}  // namespace

KrylovResult lowest_eigenpairs(const SymmetricOperator& apply, Matrix& block, Index count,
                               const ChebyshevOptions& options) {
  const Index n = block.rows();
  if (n <= std::max<Index>(200, 4 * block.cols())) {
    const Eigenpairs pairs = leading_eigenpairs(-apply(Matrix::Identity(n, n)), count);
    return {{-pairs.values, pairs.vectors}, true};
  }
  const double ceiling = options.ceiling ? *options.ceiling : estimated_ceiling(apply, n);
  for (Index products = 1;; ++products) {
    block = orthonormalised(std::move(block));
    Matrix image = apply(block);
    const Eigenpairs ritz = all_eigenpairs(-product_tn(block, image));
    const Vector values = -ritz.values;
    block = product(block, ritz.vectors);
    image = product(image, ritz.vectors);
    const Matrix squares = (image - (block * values.asDiagonal())).leftCols(count).cwiseAbs2();
    const double excess =
        std::sqrt(column_sums<double>(squares).maxCoeff()) / (options.tolerance * ceiling);
    if (excess <= 1 || products >= options.most_products) {
      return {{values.head(count), block.leftCols(count)}, excess <= 1};
    }
    // The cutoff stays clear of the wanted values, even where they tie with the spare ones.
    const double wanted = values(count - 1);
    const double cutoff = std::min(std::max(values(values.size() - 1), wanted + (1e-4 * ceiling)),
                                   (wanted + ceiling) / 2);
    const auto growth = [&](double value) {
      return std::acosh(1 + (2 * std::max(cutoff - value, 1e-9 * ceiling) /
                             std::max(ceiling - cutoff, 1e-9 * ceiling)));
    };
    // As high as the residuals need, unless the lowest direction would then swamp the others.
    const double steps = std::min({std::log(4 * excess) / growth(wanted),
                                   std::log(1e5) / growth(std::min(values(0), 0.0)), 200.0,
                                   static_cast<double>(options.most_products - products)});
    const auto degree = std::max<Index>(2, std::lround(std::ceil(steps)));
    block = chebyshev_filtered(apply, std::move(block), image, cutoff, ceiling, degree);
    products += degree - 1;
  }
}

}  // namespace viewfold
