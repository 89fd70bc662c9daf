#include "gfa/view_posterior.hpp"

#include <cmath>
#include <utility>

#include "data/column_stats.hpp"
#include "linalg/factor.hpp"

namespace viewfold {
namespace {

/// The sum of the logarithms of numbers in (0, 1], with one logarithm for many.
double sum_of_logs(const Matrix& numbers) {
  constexpr double kSmall = 1e-200;
  double sum = 0;
  double running = 1;
  for (Index at = 0; at < numbers.size(); ++at) {
    running *= numbers.data()[at];
    if (running < kSmall) {
      sum += std::log(std::exchange(running, 1));
    }
  }
  return sum + std::log(running);
}

}  // namespace

ViewPosterior::ViewPosterior(const View& stepped, const Preprocessor& preprocessor, bool binary,
                             Index factors)
    : rows_(stepped, preprocessor, binary),
      estimate_{.weights = Matrix::Zero(stepped.cols(), factors),
                .intercepts = Vector::Zero(stepped.cols()),
                .binary = binary},
      counts_(Vector::Constant(stepped.cols(), rows_.present.sum())) {
  for (const std::int32_t col : rows_.holes.columns) {
    --counts_(col);
  }
  const ColumnStats stats = ColumnStats::of(rows_.z.source());
  const Eigen::ArrayX<bool> varies =
      stats.varies(stepped.is_float32()) && preprocessor.scale.array() > 0;
  counts_ = varies.select(counts_, 0);
  features_ = static_cast<double>(varies.count());
  squares_ = given_squares_ = (stats.squares + (static_cast<double>(stats.count) *
                                                (stats.mean - preprocessor.mean).cwiseAbs2()))
                                  .cwiseProduct(preprocessor.scale.cwiseAbs2());
  // Too much noise at the start would switch weak factors off before they are found.
  constexpr double kFirstNoise = 0.2;
  estimate_.precisions = varies.select(counts_.cwiseQuotient(kFirstNoise * given_squares_), 0);
  relevances_.setConstant(factors, features_ / given_squares_.sum() * rows_.present.sum());
  if (binary) {
    const Eigen::ArrayXd shares = preprocessor.mean.array().max(1e-9).min(1 - 1e-9);
    estimate_.intercepts = (shares / (1 - shares)).log();
    estimate_.precisions = kBinaryPrecision * varies.cast<double>();
    relevances_.setOnes();
    update_working_values(Matrix::Zero(stepped.rows(), factors));
  }
  if (features_ == 0) {
    relevances_.setOnes();
  }
}

Matrix ViewPosterior::back_projection(const Matrix& scores) const {
  if (estimate_.binary) {
    return product_tn(working_, scores);
  }
  Matrix sums = rows_.z.back_projection(rows_.z.all_rows(), scores);
  const SparseMatrix& holes = rows_.holes;
  for (Index row = 0; row < holes.rows(); ++row) {
    for (std::int64_t at = holes.starts[row]; at < holes.starts[row + 1]; ++at) {
      sums.row(holes.columns[at]) += holes.values[at] * scores.row(row);
    }
  }
  return sums;
}

// With A the relevances and S the moments, column j's weights have the covariance (A + t_j S)^-1.
// If B^T A B = I and B^T S B = diag(l), that is B diag(1 / (1 + t_j l)) B^T.
double ViewPosterior::update_weights(const Matrix& factors, const Matrix& moments) {
  const Index count = factors.cols();
  const Vector spreads = relevances_.cwiseSqrt().cwiseInverse();
  const Eigenpairs pairs = all_eigenpairs(spreads.asDiagonal() * moments * spreads.asDiagonal());
  const Matrix basis = spreads.asDiagonal() * pairs.vectors;
  const Eigen::ArrayX<double> values = pairs.values.cwiseMax(0);

  Matrix scores(factors.rows(), count + 1);
  scores << rows_.present.asDiagonal() * product(factors, basis), rows_.present;
  const Eigen::RowVectorXd totals = column_sums<double>(scores);
  const Matrix sums = back_projection(scores);
  Matrix turned(sums.rows(), count);  // the weights in that basis
  Matrix variances(sums.rows(), count);
  Vector residuals(sums.rows());
  for (Index col = 0; col < sums.rows(); ++col) {
    const double precision = estimate_.precisions(col);
    const auto cross = sums.row(col).head(count);
    double& intercept = estimate_.intercepts(col);
    variances.row(col) = (1 + (precision * values)).inverse();
    turned.row(col) =
        precision * variances.row(col).cwiseProduct(cross - (intercept * totals.head(count)));
    if (precision > 0) {
      intercept = (sums(col, count) - turned.row(col).dot(totals.head(count))) / totals(count);
    }
    residuals(col) = squares_(col) - (totals(count) * intercept * intercept) -
                     (2 * turned.row(col).dot(cross)) +
                     (turned.row(col).cwiseAbs2() + variances.row(col)).dot(values.matrix());
  }
  const double constant = static_cast<double>(sums.rows()) - features_;  // their variances are 1
  const Vector total_variances = column_sums<double>(variances).array() - constant;
  const double bound = update_noise(residuals) +
                       ((sum_of_logs(variances) - turned.squaredNorm() - total_variances.sum() +
                         (features_ * static_cast<double>(count))) /
                        2);
  const Matrix weighted_variances = product_tn(variances, Matrix(estimate_.precisions));
  estimate_.weights = product_nt(turned, basis);
  estimate_.uncertainty =
      outer_gram(Matrix(basis * weighted_variances.col(0).cwiseSqrt().asDiagonal()));
  weight_moments_ =
      gram(estimate_.weights) +
      outer_gram(Matrix(basis * total_variances.cwiseMax(0).cwiseSqrt().asDiagonal()));
  return bound;
}

// The prior is one more value a column, which the factors do not explain at all. A column that
// others repeat thus keeps some noise.
double ViewPosterior::update_noise(const Vector& residuals) {
  if (estimate_.binary) {
    return bound_offset_ - (residuals.dot(estimate_.precisions) / 2);
  }
  double bound = 0;
  for (Index col = 0; col < residuals.size(); ++col) {
    if (const double values = counts_(col) + 1; values > 1) {
      const double noise =
          (std::max(residuals(col), 0.0) + (given_squares_(col) / counts_(col))) / values;
      estimate_.precisions(col) = 1 / noise;
      bound -= values * (std::log(noise) + 1) / 2;
    }
  }
  return bound;
}

void ViewPosterior::map_factors(const Matrix& map) {
  estimate_.weights = product(estimate_.weights, map);
  estimate_.uncertainty = congruent(estimate_.uncertainty, map);
  weight_moments_ = congruent(weight_moments_, map);
  relevances_ = features_ > 0 ? Vector(features_ / weight_moments_.diagonal().array())
                              : Vector::Ones(map.cols());
}

void ViewPosterior::update_working_values(const Matrix& factors) {
  if (estimate_.binary) {
    working_ = predictors(estimate_, factors);
    bound_offset_ = 0;
    for (Index row = 0; row < working_.rows(); ++row) {
      auto odds = working_.row(row).array();
      const auto given = rows_.given.row(row).array();
      const auto ignored = given.isNaN() || estimate_.precisions.transpose().array() == 0;
      const Eigen::Array<double, 1, Eigen::Dynamic> chances = odds.logistic();
      const Eigen::Array<double, 1, Eigen::Dynamic> errors = ignored.select(0, given - chances);
      bound_offset_ += (1 - errors.abs()).max(1e-300).log().sum() +
                       (errors.square().sum() / (2 * kBinaryPrecision));
      odds = rows_.present(row) * (odds + (errors / kBinaryPrecision));
    }
    squares_ = column_sums<double>(working_.cwiseAbs2());
    return;
  }
  SparseMatrix& holes = rows_.holes;
  squares_ = given_squares_;
  for (Index row = 0; row < holes.rows(); ++row) {
    for (std::int64_t at = holes.starts[row]; at < holes.starts[row + 1]; ++at) {
      const Index col = holes.columns[at];
      holes.values[at] =
          estimate_.weights.row(col).dot(factors.row(row)) + estimate_.intercepts(col);
      squares_(col) += holes.values[at] * holes.values[at];
    }
  }
}

Matrix ViewPosterior::precision() const {
  return gram(Matrix(estimate_.precisions.cwiseSqrt().asDiagonal() * estimate_.weights)) +
         estimate_.uncertainty;
}

Matrix ViewPosterior::linear_term() const {
  const Matrix weighted = estimate_.precisions.asDiagonal() * estimate_.weights;
  Matrix term = estimate_.binary
                    ? product(working_, weighted)
                    : Matrix(rows_.z.project(weighted) + product(rows_.holes, weighted));
  term.rowwise() -= product_tn(Matrix(estimate_.intercepts), weighted).row(0);
  return rows_.present.asDiagonal() * term;
}

}  // namespace viewfold
