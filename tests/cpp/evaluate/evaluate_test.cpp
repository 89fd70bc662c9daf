#include <gmock/gmock.h>

#include <thread>

#include "evaluate/examples.hpp"
#include "viewfold/tune.hpp"

namespace viewfold {
namespace {

using testing::HasSubstr;

const Score& fused(const Result& result) {
  return *std::find_if(result.scores.begin(), result.scores.end(),
                       [](const Score& score) { return score.of == Score::Of::fused; });
}

/// Classes that differ in one quiet column of each view, among loud ones that say nothing.
Dataset needle() {
  Dataset data = blobs(3, 30);
  Random random(5);
  for (View& view : data.views) {
    Matrix rows = 20 * noise(90, 6, random);
    for (Index row = 0; row < 90; ++row) {
      rows(row, 0) = data.labels.codes[row] + (rows(row, 0) / 100);
    }
    view = View(std::move(rows), view.name);
  }
  return data;
}

TEST(Evaluate, PutsRawFirstAndFindsARealGain) {
  const Evaluation found =
      evaluate({needle()}, {{.method = "lda", .settings = {{"shrinkage", 0.0}}}, {.method = "raw"}},
               {.knn = 1});
  const std::vector<Result>& results = found.comparisons.at(0).results;
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].name, "raw");
  const Difference gain = fused(results[1]).versus_raw.value_or(Difference());
  EXPECT_NEAR(gain.mean, fused(results[1]).mean - fused(results[0]).mean, 1e-12);
  EXPECT_GT(gain.mean, 0.4);
  EXPECT_TRUE(gain.exceeds_noise);
}

TEST(Evaluate, DoesNotDependOnTheThreads) {
  const auto run = [](int threads) {
    return to_json(evaluate({blobs(3, 8)}, {{.method = "cca"}},
                            {.folds = 3,
                             .metrics = {Metric::accuracy, Metric::recall, Metric::clustering},
                             .tune = true,
                             .curves = true,
                             .sample_rows = 5},
                            {.threads = threads}));
  };
  EXPECT_EQ(run(1), run(0));
}

TEST(Evaluate, ScoresTheUsersEmbeddingLikeOurOwnOnTheCallingThread) {
  const std::vector<Dataset> sets{blobs(3, 10), blobs(4, 8, 1, 1)};
  const auto embed = [&, caller = std::this_thread::get_id()](std::size_t at, const Split& split) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    const Views train = take_rows(sets[at].views, split.train);
    const Model model = fit(train, {}, "pls");
    return SplitEmbedding{{model.transform_views(train)},
                          {model.transform_views(take_rows(sets[at].views, split.test))}};
  };
  const Evaluation found = evaluate(sets, {{.method = "pls"}, {.embed = embed}}, {.curves = true});
  ASSERT_EQ(found.comparisons.size(), 2);
  for (const Comparison& comparison : found.comparisons) {
    const std::vector<Score>& ours = comparison.results[1].scores;
    ASSERT_EQ(ours.size(), 5);
    for (std::size_t at = 0; at < ours.size(); ++at) {
      EXPECT_EQ(comparison.results[2].scores.at(at).values, ours[at].values);
      EXPECT_EQ(comparison.results[2].scores.at(at).curve, ours[at].curve);
    }
    EXPECT_NEAR(ours[3].curve.back(), ours[3].mean, 1e-12);
  }
}

TEST(Evaluate, ReportsAFailureInItsRowButRefusesBadUsage) {
  const auto broken = [](std::size_t, const Split&) { return SplitEmbedding(); };
  const Evaluation found =
      evaluate({blobs(3, 10)}, {{.method = "cca", .settings = {{"n_components", "50"}}},
                                {.embed = broken},
                                {.method = "pca"}});
  const std::vector<Result>& results = found.comparisons[0].results;
  EXPECT_THAT(results[1].error, HasSubstr("n_components"));
  EXPECT_THAT(results[2].error, HasSubstr("0 x 0"));
  EXPECT_FALSE(results[3].scores.empty());
  EXPECT_THAT(to_markdown(found), HasSubstr("cca failed on split 1"));
  EXPECT_THAT(refusal([] { evaluate({blobs(3, 10)}, {{.method = "nope"}}); }), HasSubstr("nope"));
  EXPECT_THAT(
      refusal([] { evaluate({blobs(3, 10)}, {{.method = "cca"}}, {.settings = {{"x", 1.0}}}); }),
      HasSubstr("'x'"));
}

TEST(Evaluate, StopsWhenCancelled) {
  EXPECT_THROW(
      evaluate({blobs(3, 10)}, {{.method = "cca"}}, {}, {.cancelled = [] { return true; }}),
      Interrupted);
}

TEST(Evaluate, NestedTuningNeverSeesTheTestRows) {
  Dataset data = needle();
  data.splits = make_splits(data, {.train_per_class = {8}, .repeats = 1});
  const auto choice = [](const Dataset& rows) {
    const Choice chosen =
        evaluate({rows}, {{.method = "auto"}}).comparisons[0].results[1].tuned.at(0);
    return std::pair(chosen.method, chosen.settings);
  };
  const auto before = choice(data);
  Matrix changed = data.views[0].to_dense();
  for (const Index row : data.splits[0].test) {
    changed.row(row).setConstant(1e3 * static_cast<double>(row));
  }
  data.views[0] = View(changed);
  EXPECT_EQ(choice(data), before);
}

TEST(Tune, MovesOnEvidenceAndSkipsWhatAFoldRefuses) {
  const Tuned tuned = tune(needle(), "lda", {{"scale", "view"}},
                           {.grid = {{"shrinkage", {1.0, 0.0}}, {"n_components", {"9", "1"}}}});
  EXPECT_EQ(to_string(tuned.model.settings.at("shrinkage")), "0");
  EXPECT_EQ(to_string(tuned.model.settings.at("scale")), "view");
  EXPECT_EQ(tuned.model.summary.n_samples, 90);
  EXPECT_THAT(tuned.search.trials[0].error, HasSubstr("n_components"));
  EXPECT_EQ(tuned.search.trials[tuned.search.chosen].mean, 1);
}

TEST(Tune, KeepsTheDefaultsWithoutEvidenceAndLeavesFixedOptionsAlone) {
  const Search search = tune(blobs(3, 10, 0.05), "cdclmp", {{"t", 0.25}}).search;
  EXPECT_GT(search.trials.size(), 3);
  EXPECT_EQ(search.chosen, search.start);
  for (const Trial& trial : search.trials) {
    EXPECT_EQ(trial.choice.settings.at("t"), Value(0.25));
  }
}

TEST(Tune, ScoresTrialsAsEvaluateDoesAndNeedsNoLabelsForRecall) {
  Dataset data = blobs(3, 15);
  data.labels = {};
  const Search search = tune(data, "cca", {}, {.repeats = 1}).search;
  EXPECT_EQ(search.metric, "recall@1");
  EXPECT_EQ(search.trials[search.start].values,
            evaluate({data}, {{.method = "cca"}}).comparisons[0].results[1].scores.at(0).values);
  EXPECT_THAT(refusal([&] { tune(data, "pca"); }), HasSubstr("no recall"));
}

}  // namespace
}  // namespace viewfold
