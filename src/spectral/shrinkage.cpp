#include "spectral/shrinkage.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "linalg/factor.hpp"

namespace viewfold {
namespace {

void refuse_trivial_agreement(const RowSpace& space, const std::vector<double>& shrinkage) {
  const Index room = space.data().rows() - 1;
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    for (std::size_t v = 0; v < space.view_count() && shrinkage[m] == 0; ++v) {
      const bool both = shrinkage[v] == 0 && space.rank(m) + space.rank(v) > room;
      if (v != m && (both || space.rank(m) >= room)) {
        fail(
            "shrinkage 0 would give correlations of 1 whatever the data: views '{}' and '{}' have "
            "ranks {} and {}, and {} rows leave room for only {}; leave shrinkage at auto, or "
            "reduce the views with the pca option",
            space.data().name(m), space.data().name(v), space.rank(m), space.rank(v), room + 1,
            room);
      }
    }
  }
}

}  // namespace

double oas_shrinkage(ConstBlock scatter, double samples, double features) {
  const double purity = (scatter / scatter.trace()).squaredNorm();
  const double spread = (samples + 1 - (2 / features)) * (purity - (1 / features));
  return spread > 0 ? std::min(1.0, (((1 - (2 / features)) * purity) + 1) / spread) : 1;
}

double shrink(Block scatter, std::optional<double> given, bool textbook, double samples,
              double features, double total) {
  constexpr double kVanished = 1e-10;
  if (!(scatter.trace() > kVanished * total)) {
    scatter.setZero();
    scatter.diagonal().array() += given.value_or(1) * total / features;
    return given.value_or(1);
  }
  const double mean_variance = scatter.trace() / features;
  if (!given && textbook) {
    // A column that separates the classes perfectly has no spread within them.
    scatter.diagonal().array() += kVanished * mean_variance;
    return 0;
  }
  const double amount = given ? *given : oas_shrinkage(scatter, samples, features);
  scatter *= 1 - amount;
  scatter.diagonal().array() += amount * mean_variance;
  return amount;
}

std::vector<double> shrink_constraints(const RowSpace& space, std::vector<Matrix>& constraints,
                                       const PerView& shrinkage) {
  if (shrinkage.size() > 1 && shrinkage.size() != space.view_count()) {
    fail("shrinkage has {} values for {} views; give one value, or one per view", shrinkage.size(),
         space.view_count());
  }
  std::vector<double> used;
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    const std::optional<double> given =
        shrinkage.empty() ? std::nullopt : std::optional(shrinkage[m % shrinkage.size()]);
    used.push_back(shrink(constraints[m], given, space.data().scaling().is_textbook(m),
                          space.rows() - static_cast<double>(space.data().holes(m).missing.rows),
                          static_cast<double>(space.data().feature_count(m)),
                          space.block(space.gram(), m, m).trace()));
  }
  refuse_trivial_agreement(space, used);
  return used;
}

Matrix constraint_factor(Matrix constraint) {
  constexpr double kSingular = 1e-13;
  const Vector diagonal = constraint.diagonal();
  std::optional<Matrix> lower = cholesky(std::move(constraint));
  if (!lower || (lower->diagonal().array().square() < kSingular * diagonal.array()).any()) {
    fail("the method's constraint is singular on this data; raise shrinkage or leave it at auto");
  }
  return std::move(*lower);
}

}  // namespace viewfold
