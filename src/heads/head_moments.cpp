#include "heads/head_moments.hpp"

#include <cmath>

#include "data/dense.hpp"
#include "linalg/factor.hpp"

namespace viewfold {

HeadTargets HeadTargets::of(const Labels& labels, const Labels& all, bool numbers,
                            const Vector& weights) {
  HeadTargets targets{.weights = weights.size() > 0 ? weights : Vector::Ones(labels.size())};
  const std::vector<std::int32_t> places = labels.places_among(all);
  targets.classes = numbers ? 0 : all.class_count();
  targets.codes.resize(numbers ? 0 : labels.size());
  targets.values.setZero(numbers ? labels.size() : 0);
  for (Index row = 0; row < labels.size(); ++row) {
    if (labels.codes[row] == Labels::kUnlabelled) {
      targets.weights(row) = 0;
    } else if (numbers) {
      targets.values(row) = labels.value_of(row);
    } else {
      targets.codes[row] = places[labels.codes[row]];
    }
  }
  return targets;
}

HeadTargets HeadTargets::take_rows(RowSet rows) const {
  const auto taken = [&](const Vector& all) -> Vector {
    return Vector::NullaryExpr(all.size() > 0 ? rows.size() : 0,
                               [&](Index at) { return all(rows[at]); });
  };
  HeadTargets part{.classes = classes, .values = taken(values), .weights = taken(weights)};
  for (Index at = 0; classes > 0 && at < rows.size(); ++at) {
    part.codes.push_back(codes[rows[at]]);
  }
  return part;
}

SparseMatrix HeadTargets::mix() const {
  std::vector<SparseEntry> entries;
  for (std::int32_t row = 0; row < weights.size(); ++row) {
    entries.push_back({classes > 0 ? codes[row] : 0, row, weights(row)});
    if (classes == 0) {
      entries.push_back({1, row, weights(row) * values(row)});
    }
  }
  return sparse_from_entries(classes > 0 ? classes : 2, weights.size(), entries);
}

Matrix without_absent(Matrix rows, Vector& weights) {
  for (Index row = 0; row < rows.rows(); ++row) {
    if (std::isnan(rows(row, 0))) {
      rows.row(row).setZero();
      weights(row) = 0;
    }
  }
  return rows;
}

HeadMoments HeadMoments::of(const Matrix& embedded, const HeadTargets& targets) {
  if (embedded.col(0).hasNaN()) {
    HeadTargets present = targets;
    return of(without_absent(embedded, present.weights), present);
  }
  const SparseMatrix mix = targets.mix();
  HeadMoments moments{.totals = product(mix, Matrix::Ones(embedded.rows(), 1)),
                      .sums = product(mix, embedded),
                      .squares = embedded.rowwise().squaredNorm().dot(targets.weights),
                      .features = static_cast<double>(embedded.cols())};
  if (embedded.cols() <= kWidestCovariance) {
    moments.products = gram(targets.weights.cwiseSqrt().asDiagonal() * embedded);
  }
  return moments;
}

void HeadMoments::add(const HeadMoments& other, double factor) {
  if (totals.size() == 0) {
    *this = other;
    return;
  }
  totals += factor * other.totals;
  sums += factor * other.sums;
  if (products.size() > 0) {
    products += factor * other.products;
  }
  squares += factor * other.squares;
}

HeadSolver::HeadSolver(const HeadMoments& moments, bool numbers)
    : numbers_(numbers), totals_(numbers ? moments.totals.head(1) : moments.totals) {
  constexpr double kNothing = 1e-10;
  const double total = std::max(totals_.sum(), kNothing);  // a fold may lack a view
  totals_ = (totals_.array() > kNothing * total).select(totals_, 0);
  const auto sums = moments.sums.topRows(totals_.size());
  mean_ = column_sums<double>(sums) / total;
  const Vector inverses = (totals_.array() > 0).select(totals_.cwiseInverse(), 0);
  if (numbers) {
    directions_ = (moments.sums.row(1) - (moments.totals(1) * mean_)) / total;
  } else {
    directions_ = inverses.asDiagonal() * (sums - totals_.lazyProduct(mean_));
  }
  const Matrix explained = inverses.cwiseSqrt().asDiagonal() * sums;
  const double scatter = moments.squares - (total * mean_.squaredNorm());
  const double within = moments.squares - explained.squaredNorm();
  // A supervised embedding can shrink its classes to points, so the unit is the total variance,
  // which changes little from a fold to the whole.
  if (scatter > kNothing * moments.squares) {
    unit_ = scatter / total / (numbers ? moments.features : 1);
  }
  if (moments.products.size() > 0 && within > kNothing * moments.squares) {
    covariance_ = moments.products;
    lower_product<double>(explained, explained, Op::transpose, covariance_, -1, 1);
    covariance_ *= moments.features / within;
  }
}

std::vector<LinearHead> HeadSolver::solve(double shrinkage) const {
  Matrix weights = directions_.transpose() / unit_;
  if (shrinkage < 1 && covariance_.size() > 0) {
    Matrix shrunk = (1 - shrinkage) * covariance_;
    shrunk.diagonal().array() += shrinkage;
    // Rounding can leave a barely shrunk covariance indefinite; the identity then stands in.
    if (const std::optional<Matrix> lower = cholesky(std::move(shrunk))) {
      solve_cholesky(*lower, weights);
    }
  }
  const LinearHead by_product{weights, -mean_.lazyProduct(weights).transpose()};
  if (numbers_) {
    return {by_product};
  }
  const Vector halves = directions_.cwiseProduct(weights.transpose()).rowwise().sum() / 2;
  // A class that these rows lack is as unlikely as the farthest of the others.
  return {
      {weights, by_product.bias - (totals_.array() > 0).select(halves, halves.maxCoeff()).matrix()},
      by_product};
}

}  // namespace viewfold
