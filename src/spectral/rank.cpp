#include "spectral/rank.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/factor.hpp"
#include "linalg/large.hpp"

namespace viewfold {
namespace {

struct Equilibrated {
  explicit Equilibrated(const ConstBlock& products)
      : lengths(products.diagonal().cwiseMax(0).cwiseSqrt()),
        factors((lengths.array() > 0).select(lengths.cwiseInverse(), 0)),
        gram(evaluated(products.cwiseProduct(factors.lazyProduct(factors.transpose())))) {}

  Vector lengths;
  Vector factors;
  Matrix gram;
};

/// The usual case needs no pivoting: apart from its constant columns, the view has no eigenvalue as
/// small as `least`, and so no such pivot.
std::optional<ViewRank> clear_rank(const Equilibrated& unit, double least) {
  Matrix shifted = evaluated(unit.gram);
  shifted.diagonal().setConstant(1 - least);
  if (!cholesky(std::move(shifted))) {
    return std::nullopt;
  }
  ViewRank result{.well_conditioned = true};
  if (const Index rank = (unit.lengths.array() > 0).count(); rank < unit.lengths.size()) {
    result.basis.setZero(unit.lengths.size(), rank);
    for (Index col = 0, kept = 0; kept < rank; ++col) {
      if (unit.lengths(col) > 0) {
        result.basis(col, kept++) = 1;
      }
    }
  }
  return result;
}

}  // namespace

ViewRank rank_from_gram(ConstBlock gram, bool single) {
  const double null_pivot = single ? 1e-6 : 1e-12;
  const double safe_pivot = single ? 1e-4 : 1e-6;
  Equilibrated unit(gram);
  if (std::optional<ViewRank> clear = clear_rank(unit, safe_pivot)) {
    return std::move(*clear);
  }
  const RankFactor found = pivoted_cholesky(std::move(unit.gram), null_pivot);
  const Index rank = found.factor.cols();
  const double last = found.factor(found.pivots.back(), rank - 1);
  ViewRank result{.well_conditioned =
                      rank == (unit.lengths.array() > 0).count() && last * last > safe_pivot};
  if (rank < gram.rows()) {
    result.basis = orthonormal_columns(unit.lengths.asDiagonal() * found.factor);
  }
  return result;
}

Matrix graded_basis(const ScaledView& view, ConstBlock gram) {
  const Equilibrated unit(gram);
  const Matrix axes = all_eigenpairs(unit.gram).vectors;
  // Along these axes the columns are nearly orthogonal, so their products lose no more digits.
  const Matrix refined = viewfold::gram(view.project(unit.factors.asDiagonal() * axes));

  // A direction is null if it is no larger than the rounding of the stored values, mean included.
  const double epsilon = view.source().is_float32() ? std::numeric_limits<float>::epsilon()
                                                    : std::numeric_limits<double>::epsilon();
  const Vector means = view.mean().cwiseProduct(view.scale()).cwiseProduct(unit.factors);
  const double size = 1 + (means.cwiseAbs().maxCoeff() * std::sqrt(view.rows()));
  const double null_length = std::clamp(8 * epsilon * size, 1e-11, 1e-3);
  std::vector<Index> kept = pivoted_cholesky(refined, null_length * null_length).pivots;
  std::sort(kept.begin(), kept.end());
  return orthonormal_columns(unit.lengths.asDiagonal() * axes(Eigen::all, kept));
}

}  // namespace viewfold
