// A view enters as the kernel U U^T of its whitened rows, less the multiple of the identity that
// makes its trace 0. The kernel of a wide view is close to that multiple, which no permutation
// changes but which would tie the views together through whatever was removed from both. The
// statistic is the sum of the cosines between the views' kernels. To test component k, the earlier
// components' scores join the nuisance.
#include <algorithm>
#include <cmath>

#include "fit/registry.hpp"
#include "linalg/factor.hpp"
#include "model/correlation_terms.hpp"
#include "permutation/statistics.hpp"
#include "training/principal_axes.hpp"

namespace viewfold {
namespace {

/// U U^T - level R, where R projects on what the nuisance leaves, which has `freedom` dimensions.
struct CentredKernel {
  CentredKernel(const Matrix& given, const Matrix& nuisance)
      : rows(without_span(given, nuisance)),
        freedom(static_cast<double>(rows.rows() - 1 - nuisance.cols())),
        level(rows.squaredNorm() / freedom),
        size(std::sqrt(std::max(gram(rows).squaredNorm() - (freedom * level * level), 0.0))) {}

  [[nodiscard]] double cosine(const CentredKernel& other) const {
    constexpr double kRounding = 1e-6;
    const bool flat = size <= kRounding * level || other.size <= kRounding * other.level;
    return flat ? 0
                : (product_tn(rows, other.rows).squaredNorm() - (freedom * level * other.level)) /
                      (size * other.size);
  }

  Matrix rows;
  double freedom;
  double level;
  double size;
};

Matrix beside(const Matrix& left, const Matrix& right) {
  Matrix both(left.rows(), left.cols() + right.cols());
  both.leftCols(left.cols()) = left;
  both.rightCols(right.cols()) = right;
  return both;
}

/// The view's leading principal components, each as long as whitening with shrinkage makes it.
/// Whitening would make those of a wide view all alike, and the test blind. So unless the shrinkage
/// is `given`, the ridge is at least the mean eigenvalue of the view's kernel.
Matrix whitened_rows(TrainingSet& data, std::size_t m, double shrinkage, bool given) {
  constexpr Index kMostAxes = 64;
  const Matrix scores = data.view(m).project(view_axes(data, m, kMostAxes));
  const Eigen::ArrayXd squares = column_sums<double>(scores.cwiseAbs2());
  const auto columns = static_cast<double>(data.feature_count(m));
  const double total = data.column_squares(m).sum();
  const double least = given ? 0 : (1 - shrinkage) * total / static_cast<double>(data.rows());
  const double ridge = std::max(shrinkage * total / columns, least);
  return scores * (((1 - shrinkage) * squares) + ridge).rsqrt().matrix().asDiagonal();
}

double p_value(const std::vector<Matrix>& views, const Matrix& nuisance, const Shuffles& shuffles) {
  std::vector<CentredKernel> kernels;
  std::vector<Matrix> levelled;  // with the removed directions at the level of the others
  for (const Matrix& view : views) {
    const CentredKernel& own = kernels.emplace_back(view, nuisance);
    levelled.push_back(beside(own.rows, std::sqrt(own.level) * nuisance));
  }
  const auto statistic = [](const std::vector<CentredKernel>& all) -> Vector {
    double sum = 0;
    for (std::size_t m = 0; m < all.size(); ++m) {
      for (std::size_t v = 0; v < m; ++v) {
        sum += all[m].cosine(all[v]);
      }
    }
    return Vector::Constant(1, sum);
  };
  return shuffles.p_values(statistic(kernels), [&](Index draw) {
    std::vector<CentredKernel> shuffled{kernels.front()};
    for (Index m = 1; m < std::ssize(views); ++m) {
      shuffled.emplace_back(shuffles.of(levelled[m], draw, m - 1), nuisance);
    }
    return statistic(shuffled);
  })(0);
}

}  // namespace

Matrix span_of(const Matrix& matrix) {
  constexpr double kNull = 1e-8;
  const Vector lengths = column_sums<double>(matrix.cwiseAbs2()).cwiseSqrt();
  const Svd svd =
      thin_svd(matrix * (lengths.array() > 0).select(lengths.cwiseInverse(), 0).asDiagonal());
  return svd.left.leftCols((svd.values.array() > kNull).count());
}

PermutationTest shrunk_test(TrainingSet& data, const Matrix& nuisance, const Shuffles& shuffles,
                            std::optional<double> shrinkage) {
  constexpr Index kMostComponents = 10;
  constexpr double kHopeless = 0.5;
  const Solution cca =
      find_method("cca").solve(data, shrinkage ? Settings{{"shrinkage", *shrinkage}} : Settings());
  const Index views = std::ssize(cca.weights);
  const Index room = (data.rows() - 1 - nuisance.cols()) / (2 * views);
  const Index count =
      std::clamp<Index>(room, 1, std::min(kMostComponents, cca.weights.front().cols()));
  std::vector<Matrix> scores;
  std::vector<Matrix> whitened;
  for (Index m = 0; m < views; ++m) {
    scores.push_back(data.view(m).project(cca.weights[m].leftCols(count)));
    whitened.push_back(whitened_rows(data, m, cca.summary.shrinkage[m], shrinkage.has_value()));
  }
  PermutationTest test{.correlations = correlation_terms(scores).colwise().mean(),
                       .p_values = Vector::Ones(count),
                       .shrinkage = cca.summary.shrinkage};
  Matrix removed = nuisance;
  for (Index k = 0; k < count && (k == 0 || test.p_values(k - 1) < kHopeless); ++k) {
    test.p_values(k) = p_value(whitened, removed, shuffles);
    for (const Matrix& own : scores) {
      removed = beside(removed, own.col(k));
    }
    removed = span_of(removed);
  }
  return test;
}

}  // namespace viewfold
