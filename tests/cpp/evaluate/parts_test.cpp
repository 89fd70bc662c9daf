#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "cluster/agreement.hpp"
#include "data/dense.hpp"
#include "evaluate/examples.hpp"
#include "evaluate/raw_space.hpp"
#include "evaluate/recall.hpp"
#include "evaluate/statistics.hpp"
#include "graph/kmeans.hpp"
#include "viewfold/table.hpp"

namespace viewfold {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::Not;

std::vector<Index> class_counts(const Labels& labels, const std::vector<Index>& rows) {
  std::vector<Index> counts(labels.class_count());
  for (const Index row : rows) {
    ++counts[labels.codes[row]];
  }
  return counts;
}

TEST(Splits, TakeTheAskedRowsOfEachClassAndFollowTheSeed) {
  const Dataset data = blobs(4, 10);
  const std::vector<Split> splits = make_splits(data, {.train_per_class = {2, 5}, .repeats = 3});
  ASSERT_EQ(splits.size(), 6);
  EXPECT_THAT(class_counts(data.labels, splits[0].train), Each(2));
  EXPECT_THAT(class_counts(data.labels, splits[5].test), Each(5));
  EXPECT_NE(splits[0].train, splits[1].train);
  EXPECT_EQ(make_splits(data, {.train_per_class = {5}})[0].train, splits[3].train);
  EXPECT_NE(make_splits(data, {.train_per_class = {5}, .seed = 1})[0].train, splits[3].train);
  EXPECT_THAT(class_counts(data.labels, make_splits(data, {.train_fraction = 0.3})[0].train),
              Each(3));
}

TEST(Splits, FoldsTestEachRowOnceAndKeepClassesEven) {
  const Dataset data = blobs(3, 11);
  std::vector<Index> tested;
  for (const Split& split : make_splits(data, {.folds = 4})) {
    tested.insert(tested.end(), split.test.begin(), split.test.end());
    EXPECT_THAT(class_counts(data.labels, split.test), Each(testing::AnyOf(2, 3)));
    EXPECT_EQ(split.train.size() + split.test.size(), 33);
  }
  EXPECT_THAT(tested, testing::UnorderedElementsAreArray(index_run(0, 33)));
}

TEST(Splits, KeepGroupsWhole) {
  Dataset data = blobs(2, 30);
  std::vector<double> groups(60);
  for (Index row = 0; row < 60; ++row) {
    groups[row] = static_cast<double>((row * row) % 17);
  }
  data.groups = Labels::from_numbers(groups);
  for (const EvaluateOptions& options :
       {EvaluateOptions{.folds = 9, .repeats = 2}, EvaluateOptions{.train_fraction = 0.5}}) {
    for (const Split& split : make_splits(data, options)) {
      EXPECT_EQ(data.groups.take_rows(split.train).class_count() +
                    data.groups.take_rows(split.test).class_count(),
                data.groups.class_count());
    }
  }
  data.splits = {{.train = {0, 1}, .test = {17}}};
  EXPECT_THAT(refusal([&] { make_splits(data, {}); }), HasSubstr("group '0'"));
}

TEST(Splits, SavedSizesStayApartAndSavedFoldsStayTogether) {
  Dataset data = blobs(3, 11);
  const auto protocols_after_saving = [&](const EvaluateOptions& options) {
    Dataset loaded = data;
    loaded.splits = splits_from_roles(roles_of(make_splits(data, options), 33));
    std::set<std::string> protocols;
    for (const Split& split : make_splits(loaded, {})) {
      protocols.insert(split.protocol);
    }
    return protocols.size();
  };
  EXPECT_EQ(protocols_after_saving({.train_per_class = {3, 4}}), 2);
  EXPECT_EQ(protocols_after_saving({.folds = 2}), 1);
}

TEST(Splits, RefuseWhatWouldLeakOrCannotBeDrawn) {
  Dataset data = blobs(2, 5);
  EXPECT_THAT(refusal([&] { make_splits(data, {.train_per_class = {6}}); }), HasSubstr("only 5"));
  EXPECT_THAT(refusal([&] { make_splits(data, {.train_per_class = {5}}); }), HasSubstr("0 test"));
  EXPECT_THAT(refusal([&] { make_splits(data, {.folds = 11}); }), HasSubstr("from 2"));
  data.splits = {{.train = {0, 1}, .test = {1}}};
  EXPECT_THAT(refusal([&] { make_splits(data, {}); }), HasSubstr("twice"));
}

TEST(Recall, AgreesWithCountingAcrossTiles) {
  Random random(1);
  const Matrix shared = noise(270, 3, random);
  const std::vector<Matrix> views{shared, shared + 0.3 * noise(270, 3, random)};
  const Matrix cosines =
      views[0].rowwise().normalized() * views[1].rowwise().normalized().transpose();
  const Matrix hits = cross_view_hits(views, std::vector<Index>{5});
  for (Index row = 0; row < 270; ++row) {
    const bool forward = (cosines.row(row).array() > cosines(row, row)).count() < 5;
    const bool backward = (cosines.col(row).array() > cosines(row, row)).count() < 5;
    ASSERT_EQ(hits(row, 0), (forward ? 0.5 : 0) + (backward ? 0.5 : 0));
  }
}

TEST(Recall, OfACollapsedEmbeddingIsChance) {
  for (const double value : {0.0, 0.3}) {
    const std::vector<Matrix> views(3, Matrix::Constant(20, 4, value));
    EXPECT_NEAR(cross_view_hits(views, std::vector<Index>{2}).mean(), 0.1, 1e-12);
  }
}

TEST(Clustering, AssignmentIsTheBestPermutation) {
  Random random(2);
  for (int trial = 0; trial < 20; ++trial) {
    const Matrix gains = (3 * noise(5, 5, random)).array().round().abs();
    std::vector<Index> order = index_run(0, 5);
    double best = 0;
    do {
      double sum = 0;
      for (Index row = 0; row < 5; ++row) {
        sum += gains(row, order[row]);
      }
      best = std::max(best, sum);
    } while (std::next_permutation(order.begin(), order.end()));
    ASSERT_EQ(best_assignment(gains), best);
  }
}

TEST(Clustering, FindsSeparateClassesAndScoresAsScikitLearn) {
  const Dataset data = blobs(5, 12, 0.05);
  const Clustering found = k_means(data.views[0].to_dense(), 5, 0, 3);
  EXPECT_EQ(agreement(found.cluster_of, data.labels).accuracy, 1);
  const Agreement partial =
      agreement({0, 0, 1, 1, 2, 2}, Labels::from_numbers(std::vector<double>{0, 0, 0, 1, 1, 2}));
  EXPECT_DOUBLE_EQ(partial.accuracy, 4.0 / 6);
  EXPECT_NEAR(partial.nmi, 0.5206652463984818, 1e-12);
}

TEST(Statistics, MatchTheTableOfStudentsDistribution) {
  EXPECT_NEAR(two_sided_p(12.7062, 1), 0.05, 1e-5);
  EXPECT_NEAR(two_sided_p(2.7764, 4), 0.05, 1e-5);
  EXPECT_NEAR(two_sided_p(-3.2498, 9), 0.01, 1e-5);
  const Difference difference = paired_test(std::vector{1.0, 2.0, 3.0, 4.0, 5.0}, 0.25, {});
  EXPECT_NEAR(difference.noise.value_or(0), 2.776445 * std::sqrt(2.5 * (0.2 + 0.25)), 1e-5);
  EXPECT_TRUE(difference.exceeds_noise);
}

// Two views drawn alike are equally good, so any difference between them is noise. The plain
// paired test, which ignores that splits share rows, is fooled far more often.
TEST(Statistics, SeldomCallNoiseADifference) {
  constexpr int kTrials = 150;
  for (const Index per_class : {4, 16}) {
    int alarms = 0;
    int plain_alarms = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      Random random(trial);
      Dataset data = blobs(2, 20);
      std::vector<double> x(80);
      for (Index at = 0; at < 80; ++at) {
        x[at] = data.labels.codes[at % 40] + (2 * random.uniform());
      }
      std::vector<double> differences;
      RowDifferences rows(40, data.groups);
      for (const Split& split :
           make_splits(data, {.train_per_class = {per_class}, .repeats = 20})) {
        std::vector<Vector> hits(2, Vector(split.test.size()));
        for (std::size_t at = 0; at < 2 * split.test.size(); ++at) {
          const double* view = &x[40 * (at % 2)];
          const Index row = split.test[at / 2];
          const Index near =
              *std::min_element(split.train.begin(), split.train.end(), [&](Index a, Index b) {
                return std::abs(view[a] - view[row]) < std::abs(view[b] - view[row]);
              });
          hits[at % 2][at / 2] = data.labels.codes[near] == data.labels.codes[row] ? 1 : 0;
        }
        differences.push_back(hits[0].mean() - hits[1].mean());
        rows.add(split.test, hits[0], hits[1]);
      }
      const double ratio = static_cast<double>(20 - per_class) / static_cast<double>(per_class);
      alarms += paired_test(differences, ratio, rows.variance_of_mean()).exceeds_noise ? 1 : 0;
      plain_alarms += paired_test(differences, 0, {}).exceeds_noise ? 1 : 0;
    }
    EXPECT_LE(alarms, kTrials * 0.08) << per_class;
    EXPECT_GE(plain_alarms, kTrials * 0.2) << per_class;
  }
}

TEST(RawSpace, KeepsTheNeighboursAndDistancesOfTheDenseRows) {
  Random random(3);
  std::vector<SparseEntry> entries;
  for (std::int32_t at = 0; at < 1500; ++at) {
    entries.push_back({at % 300, static_cast<std::int32_t>(random.below(60)), random.uniform()});
  }
  const Views views{View(sparse_from_entries(300, 60, entries)),
                    View(Matrix(noise(300, 7, random).array() + 1e3))};
  const Views train = take_rows(views, index_run(0, 30));
  const Views test = take_rows(views, index_run(30, 270));
  const Model raw = fit(train, {}, "raw");
  ASSERT_TRUE(raw_is_better_left_implicit(raw, train, test));
  const NeighbourSets found = raw_neighbours(raw, test, train, 3, true);
  EXPECT_EQ(found.fused.columns, nearest(raw.transform(test), raw.transform(train), 3).columns);
  EXPECT_EQ(found.views[1].columns,
            nearest(raw.transform_views(test)[1], raw.transform_views(train)[1], 3).columns);
  const Matrix points = raw_coordinates(raw, train);
  const Matrix dense = raw.transform(train);
  for (Index row = 1; row < 30; ++row) {
    EXPECT_NEAR((points.row(row) - points.row(0)).norm(), (dense.row(row) - dense.row(0)).norm(),
                1e-9);
  }
}

TEST(Tables, KeepTextAsText) {
  const std::vector<Table> tables{
      {.title = "<b>", .header = {"a|b", "é"}, .rows = {{"[_x_]\n50%", "1 ± 2"}}}};
  EXPECT_EQ(to_markdown(tables),
            "### &lt;b>\n\n"
            "| a\\|b          |     é |\n"
            "| ------------- | ----: |\n"
            "| \\[\\_x\\_\\] 50% | 1 ± 2 |\n");
  EXPECT_THAT(to_latex(tables), HasSubstr(R"({[}\_x\_] 50\% & 1 $\pm$ 2 \\)"));
  EXPECT_THAT(to_latex(tables), Not(HasSubstr("<")));
}

}  // namespace
}  // namespace viewfold
