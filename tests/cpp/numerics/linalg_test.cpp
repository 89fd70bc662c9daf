#include "linalg/simd_targets.hpp"
// Highway reads the targets above.
#include <hwy/targets.h>

#include <algorithm>
#include <atomic>

#include "core/moments.hpp"
#include "graph/class_metrics.hpp"
#include "graph/graphs.hpp"
#include "linalg/krylov.hpp"
#include "samples.hpp"
#include "spectral/geodesic.hpp"
#include "spectral/shrinkage.hpp"

namespace viewfold::testing {
namespace {

/// Checks a product by applying both sides to a vector, which is cheap at any size.
::testing::AssertionResult is_product(const Matrix& result, const Matrix& a, const Matrix& b) {
  const Vector probe = noise(b.cols(), 1, 0);
  const Vector inner = b * probe;
  return close(result * probe, a * inner, 1e-12);
}

TEST(Products, AreRightHoweverTheWorkIsCut) {
  const std::vector<std::array<Index, 3>> shapes{
      {3, 4, 5}, {700, 30, 300}, {300, 30, 700}, {40, 4200, 37}};
  for (const auto& [rows, depth, cols] : shapes) {
    const Matrix a = noise(rows, depth, 1);
    const Matrix b = noise(depth, cols, 2);
    const Matrix a_t = a.transpose();
    EXPECT_TRUE(is_product(product(a, b), a, b));
    EXPECT_TRUE(is_product(product_tn(a_t, b), a, b));
    EXPECT_TRUE(is_product(product_nt(a, Matrix(b.transpose())), a, b));
    EXPECT_TRUE(is_product(outer_gram(a), a, a_t));
    EXPECT_TRUE(is_product(gram(a_t), a, a_t));
  }
}

TEST(Factor, LeadingEigenpairsAreThoseOfTheWholeSpectrum) {
  const Matrix symmetric = gram(noise(70, 60, 1));
  const Eigenpairs few = leading_eigenpairs(symmetric, 4);
  EXPECT_TRUE(close(few.values, all_eigenpairs(symmetric).values.head(4), 1e-13));
  EXPECT_TRUE(close(product(symmetric, few.vectors), few.vectors * few.values.asDiagonal(), 1e-12));
}

TEST(Factor, KrylovFindsRepeatedEigenvaluesAcrossRestarts) {
  Vector spectrum = Vector::LinSpaced(150, 1, -3);
  spectrum.head(3).setConstant(1.1);
  const KrylovResult found =
      krylov_eigenpairs([&](ConstBlock block) -> Matrix { return spectrum.asDiagonal() * block; },
                        noise(150, krylov_width(5), 1), 5);
  EXPECT_TRUE(found.converged);
  EXPECT_TRUE(close(found.pairs.values, spectrum.head(5), 1e-12));
  EXPECT_NEAR(found.pairs.vectors.topRows(5).squaredNorm(), 5, 1e-10);
}

TEST(Geodesic, AtItsMidpointSolvesTheRiccatiEquation) {
  const Matrix similar = gram(noise(20, 7, 1));
  const Matrix dissimilar = gram(noise(20, 7, 2));
  const Geodesic geodesic(similar, dissimilar);
  const Matrix middle = outer_gram(geodesic.factor(0.5));
  EXPECT_TRUE(close(product(middle, product(similar, middle)), dissimilar, 1e-12));
  EXPECT_TRUE(close(outer_gram(geodesic.factor(0)), inverse_positive(similar), 1e-12));
  EXPECT_TRUE(close(outer_gram(geodesic.factor(1)), dissimilar, 1e-12));
}

TEST(Moments, MergedBlocksEqualOnePassEvenFarFromTheOrigin) {
  const Matrix rows = noise(2500, 11, 1);
  const Matrix centred = rows.rowwise() - rows.colwise().mean();
  const Matrix shifted = rows.array() + 1e6;
  const Views views{Matrix(shifted.leftCols(9)), Matrix(shifted.rightCols(2))};
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const Moments moments = Moments::of(views);
    EXPECT_TRUE(close(moments.gram(Vector::Ones(11)), gram(centred), 1e-9));
    EXPECT_TRUE(close(moments.views[0].squares, gram(centred).diagonal().head(9), 1e-9));
    EXPECT_EQ(moments.views[0].greatest, Vector(shifted.leftCols(9).colwise().maxCoeff()));
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Parallel, PassesOnAFailureAndStopsWhenAsked) {
  EXPECT_THROW(parallel_for(100,
                            [](Index task) {
                              if (task == 57) {
                                throw InputError("bad");
                              }
                            }),
               InputError);
  const RunScope scope({.cancelled = [] { return true; }});
  std::atomic<int> done = 0;
  EXPECT_THROW(parallel_for(1, [&](Index) { ++done; }), Interrupted);
  EXPECT_THROW(parallel_for(100, [&](Index) { ++done; }), Interrupted);
  EXPECT_EQ(done, 0);
}

using Allowed = std::function<bool(Index, Index)>;

/// Compares with sorting every distance. Rows that tie with the k-th count.
void check_neighbours(const Neighbours& found, const Matrix& queries, const Matrix& reference,
                      Index k, const Allowed& allowed) {
  ASSERT_EQ(found.rows(), queries.rows());
  for (Index row = 0; row < queries.rows(); row += 1 + (queries.rows() / 60)) {
    std::vector<std::pair<double, std::int32_t>> all;
    for (std::int32_t other = 0; other < reference.rows(); ++other) {
      if (allowed(row, other)) {
        all.emplace_back((queries.row(row) - reference.row(other)).squaredNorm(), other);
      }
    }
    std::sort(all.begin(), all.end());
    std::vector<std::int32_t> expected;
    for (const auto& [distance, other] : all) {
      if (std::ssize(expected) < k || distance <= all[k - 1].first * (1 + 1e-12)) {
        expected.push_back(other);
      }
    }
    std::vector<std::int32_t> actual(found.columns.begin() + found.starts[row],
                                     found.columns.begin() + found.starts[row + 1]);
    std::sort(actual.begin(), actual.end());
    std::sort(expected.begin(), expected.end());
    ASSERT_EQ(actual, expected) << "row " << row;
    if (!all.empty()) {
      ASSERT_NEAR(found.values[found.starts[row]], all[0].first, 1e-6 * all[0].first);
    }
  }
}

std::vector<Matrix> awkward_point_sets() {
  Matrix far_clusters = 1e-4 * noise(150, 3, 4);  // float32 cannot tell these rows apart
  far_clusters.topRows(75).array() += 10;
  return {noise(700, 5, 1), (2 * noise(200, 3, 2)).array().round(), 1e30 * noise(40, 2, 3),
          far_clusters, noise(3, 2, 5)};
}

TEST(Neighbours, AreExactWithTiesAndAtAnyScale) {
  for (const Matrix& points : awkward_point_sets()) {
    const Matrix queries = points.topRows(points.rows() / 2);
    const Matrix reference = points.bottomRows(points.rows() - queries.rows());
    check_neighbours(nearest(queries, reference, 3), queries, reference, 3,
                     [](Index, Index) { return true; });
    const ScaledView rows{View(points)};
    check_neighbours(nearest_others(rows, 4), points, points, 4, std::not_equal_to<>());
    const Labels labels = cyclic_labels(points.rows(), 3);
    const auto same = [](Index a, Index b) { return a != b && a % 3 == b % 3; };
    const ClassNeighbours found = nearest_by_class(rows, labels, 4);
    check_neighbours(found.same, points, points, 4, same);
    check_neighbours(found.other, points, points, 4,
                     [](Index a, Index b) { return a % 3 != b % 3; });
    check_neighbours(nearest_in_class(rows, labels, 4, Distance::euclidean), points, points, 4,
                     same);
  }
}

TEST(Neighbours, KeepABoundedNumberOfIdenticalRows) {
  const Neighbours found = nearest(Matrix::Ones(2, 2), Matrix::Ones(2000, 2), 2);
  EXPECT_EQ(found.starts[1], 2 + kMostTies);
}

TEST(Neighbours, ATiedVoteGoesToTheNearerClass) {
  const Matrix reference = (Matrix(4, 1) << 3, 1, -2, -4).finished();
  const Labels labels = Labels::from_numbers(std::vector<double>{10, 20, 10, 20});
  const Predictions predicted = vote(nearest(Matrix::Zero(1, 1), reference, 4), labels);
  EXPECT_EQ(labels.classes[predicted.codes[0]], "20");
  EXPECT_EQ(predicted.means(0), 15);
}

}  // namespace
}  // namespace viewfold::testing
