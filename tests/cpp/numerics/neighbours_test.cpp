#include "linalg/simd_targets.hpp"
// Highway reads the targets above.
#include <hwy/targets.h>

#include <algorithm>

#include "graph/cells.hpp"
#include "graph/class_metrics.hpp"
#include "graph/graphs.hpp"
#include "graph/sparse_search.hpp"
#include "samples.hpp"

namespace viewfold::testing {
namespace {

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

/// Sparse rows that are plain, share some common columns, tie in whole numbers, are huge, hide
/// their distances behind a large entry, or are too few to have k neighbours. Some rows are empty.
std::vector<Matrix> sparse_point_sets() {
  const Matrix plain = thinned(noise(230, 300, 1), 0.01);
  Matrix far = 1e-3 * plain;
  far.col(0).head(100).setConstant(1e3);
  Matrix common = plain;
  common.leftCols(6) = thinned(noise(230, 6, 2), 0.5);
  return {plain, common, plain.cwiseSign(), 1e30 * plain, far, plain.topRows(4)};
}

TEST(Neighbours, OfSparseRowsAreExact) {
  for (const Matrix& points : sparse_point_sets()) {
    const ScaledView rows(sparse_copy(points), points.colwise().mean(),
                          Vector::Ones(points.cols()));
    ASSERT_TRUE(suits_sparse_search(rows));
    check_neighbours(nearest_others(rows, 4), points, points, 4, std::not_equal_to<>());
    const ClassNeighbours found = nearest_by_class(rows, cyclic_labels(points.rows(), 3), 4);
    check_neighbours(found.same, points, points, 4,
                     [](Index a, Index b) { return a != b && a % 3 == b % 3; });
    check_neighbours(found.other, points, points, 4,
                     [](Index a, Index b) { return a % 3 != b % 3; });
  }
}

TEST(Neighbours, AreExactBesideARowFarLongerThanTheRest) {
  Matrix points = noise(300, 40, 1);
  points.row(7) *= 1e5;
  points.bottomRows(100) *= 1e-3;
  check_neighbours(nearest_others(ScaledView(View(points)), 9), points, points, 9,
                   std::not_equal_to<>());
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

TEST(Neighbours, AreTheSameOnEveryInstructionSet) {
  const ScaledView rows{View(noise(150, 7, 1))};
  const Labels labels = cyclic_labels(150, 4);
  const ClassNeighbours expected = nearest_by_class(rows, labels, 3);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const ClassNeighbours found = nearest_by_class(rows, labels, 3);
    EXPECT_EQ(found.same.columns, expected.same.columns);
    EXPECT_EQ(found.other.columns, expected.other.columns);
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// Checks that every row has k allowed neighbours at their true distances, and returns the share of
/// the exact ones among them.
double share_found(const Neighbours& found, const Neighbours& exact, const Matrix& points,
                   const Allowed& allowed) {
  EXPECT_EQ(found.starts, exact.starts);
  for (Index row = 0; row < found.rows(); ++row) {
    for (std::int64_t at = found.starts[row]; at < found.starts[row + 1]; ++at) {
      EXPECT_TRUE(allowed(row, found.columns[at]));
      EXPECT_NEAR(found.values[at], (points.row(row) - points.row(found.columns[at])).squaredNorm(),
                  1e-9);
    }
  }
  return degrees(shared_edges(directed_graph(found), directed_graph(exact))).sum() /
         static_cast<double>(exact.values.size());
}

TEST(Cells, FindMostNeighboursEvenOfClassesThatShareNoCell) {
  Matrix points = noise(1200, 3, 1);
  const Labels labels = cyclic_labels(1200, 2);
  const auto same = [](Index a, Index b) { return a != b && a % 2 == b % 2; };
  const auto other = [](Index a, Index b) { return a % 2 != b % 2; };
  for (const double gap : {0.0, 12.0}) {
    points(Eigen::seq(0, Eigen::last, 2), 0).array() += gap;
    const ScaledView rows{View(points)};
    const double share = share_found(nearest_others(rows, 3, {.cells = 3}), nearest_others(rows, 3),
                                     points, std::not_equal_to<>());
    EXPECT_GT(share, 0.9);
    EXPECT_LT(share, 1) << "the search was not approximate";
    const ClassNeighbours found = nearest_by_class(rows, labels, 3, {.cells = 3});
    const ClassNeighbours exact = nearest_by_class(rows, labels, 3);
    EXPECT_GT(share_found(found.same, exact.same, points, same), 0.9);
    // Across a gap the nearest rows are outliers, often of a farther cell, but others are as near.
    EXPECT_GT(share_found(found.other, exact.other, points, other), gap == 0 ? 0.9 : 0.5);
    EXPECT_LT(degrees(found.other).sum(), 1.05 * degrees(exact.other).sum());
  }
}

TEST(Cells, GiveEnoughNeighboursFromSmallOrRepeatedCells) {
  const ScaledView spread{View(noise(100, 2, 1))};
  EXPECT_EQ(nearest_others(spread, 40, {.cells = 1}).starts, nearest_others(spread, 40).starts);
  const ScaledView copies{View(Matrix(noise(2, 2, 1).replicate(50, 1)))};
  EXPECT_EQ(nearest_others(copies, 3, {.cells = 1}).values, nearest_others(copies, 3).values);
}

}  // namespace
}  // namespace viewfold::testing
