#include <algorithm>

#include "linalg/factor.hpp"
#include "samples.hpp"
#include "viewfold/distributed.hpp"
#include "viewfold/methods/mfedch.hpp"
#include "viewfold/methods/unsupervised.hpp"
#include "viewfold/methods/yardsticks.hpp"

namespace viewfold::testing {
namespace {

Matrix centred(const Matrix& rows) { return rows.rowwise() - rows.colwise().mean(); }

/// The same column space at the given condition number, with no column singled out.
Matrix ill_conditioned(const Matrix& rows, double condition) {
  const Index cols = rows.cols();
  const Vector spectrum = Vector::LinSpaced(cols, 0, -std::log(condition)).array().exp();
  return product(orthonormal_columns(centred(rows)) * spectrum.asDiagonal(),
                 orthonormal_columns(noise(cols, cols, 7)));
}

TEST(Cca, AgreesWithQrAtAConditionNumberOfTenMillion) {
  const Views views = related_views(200, {8, 6}, 3, 1);
  const Matrix x = ill_conditioned(views[0].to_dense(), 1e7);
  const Matrix y = ill_conditioned(views[1].to_dense(), 1e7);
  const Vector expected =
      thin_svd(product_tn(orthonormal_columns(centred(x)), orthonormal_columns(centred(y)))).values;
  Matrix repeated(200, 10);
  repeated << x, x.col(0) - x.col(3), Vector::Constant(200, 4);
  for (const Matrix& first : {x, repeated}) {
    const Model model = fit({first, y}, {}, CcaOptions{.shrinkage = {0}});
    EXPECT_TRUE(close(model.summary.correlations, expected, 1e-8));
  }
}

TEST(Cca, RefusesNoShrinkageWhereCorrelationsWouldBeTrivial) {
  EXPECT_TRUE(
      refuses([] { (void)fit(related_views(12, {6, 6}, 3, 1), {}, CcaOptions{.shrinkage = {0}}); },
              "correlations of 1"));
  EXPECT_LT(fit(related_views(13, {6, 6}, 3, 1), {}, CcaOptions{.shrinkage = {0}})
                .summary.correlations(0),
            1 - 1e-9);
}

TEST(Cca, LargeFloat32ViewsGiveTheFloat64Result) {
  for (const auto& [rows, width] : {std::pair<Index, Index>{5300, 50}, {130, 3000}}) {
    Views twice = related_views(rows, {width, width}, 3, 1);
    Views single;
    for (View& view : twice) {
      single.emplace_back(MatrixF((1e-20 * view.to_dense()).cast<float>()));
      view = single.back().to_dense();
    }
    const CcaOptions options{.n_components = 3};
    EXPECT_TRUE(close(fit(single, {}, options).transform(single),
                      fit(twice, {}, options).transform(twice), 1e-3));
  }
}

TEST(Pca, IteratesOnLargeSparseViewsToTheDirectAnswer) {
  // Column j holds one pair of entries, so the axes are the columns with the largest entries.
  constexpr std::int32_t kSide = 3100;
  std::vector<SparseEntry> entries;
  for (std::int32_t col = 0; col < kSide; ++col) {
    entries.push_back({2 * col, col, 1.0 / (col + 1)});
    entries.push_back({(2 * col) + 1, col, -1.0 / (col + 1)});
  }
  const Model model = fit({sparse_from_entries(Index{2} * kSide, kSide, entries)}, {},
                          PcaOptions{.n_components = 2}, {.scale = Scale::view});
  EXPECT_TRUE(close(model.views[0].weights, Matrix::Identity(kSide, 2), 1e-8));
}

TEST(Mfedch, LowersItsLossAndSaysWhyItStopped) {
  const Views views = related_views(40, {6, 5}, 3, 1);
  const Summary summary = fit(views, {}, MfedchOptions{.n_components = 4}).summary;
  EXPECT_EQ(summary.message, "converged");
  EXPECT_EQ(summary.termination, Termination::converged);
  EXPECT_TRUE(std::is_sorted(summary.loss_history.rbegin(), summary.loss_history.rend()));
  EXPECT_LT(summary.loss_history.back(), summary.loss_history.front() - 1e-3);
}

TEST(Solvers, SayWhyTheyStoppedAlsoAfterSaving) {
  const Views views = related_views(40, {6, 5}, 3, 1);
  const auto check = [&](const auto& options, Termination expected, std::size_t steps) {
    const Model model = fit(views, {}, options);
    EXPECT_EQ(model.summary.termination, expected);
    EXPECT_EQ(std::max<std::size_t>(model.summary.loss_history.size(), 1), steps + 1);
    EXPECT_EQ(Model::from_bytes(model.to_bytes()).summary.termination, expected);
  };
  check(CcaOptions{}, Termination::closed_form, 0);
  check(MfedchOptions{.max_iter = 0}, Termination::fixed_schedule, 0);
  check(MfedchOptions{.max_iter = 1}, Termination::no_convergence, 1);
  check(MfedchOptions{.max_iter = 1, .tol = 1e9}, Termination::converged, 1);
  check(MfedchOptions{.solver = Solver::paper, .max_iter = 2}, Termination::no_convergence, 2);
  check(MfedchOptions{.solver = Solver::paper, .tol = 1e9}, Termination::converged, 1);
  check(MfedchOptions{.sample_loss = SampleLoss::moco, .max_iter = 2}, Termination::fixed_schedule,
        2);
  check(KmsaOptions{.n_components = 3, .max_iter = 1}, Termination::no_convergence, 1);
  check(KmsaOptions{.n_components = 3, .coupling = 0}, Termination::converged, 2);
}

TEST(Mfedch, ThePapersSolverReportsACollapse) {
  const MfedchOptions options{
      .n_components = 2, .solver = Solver::paper, .max_iter = 200, .tol = 0, .learning_rate = 0.01};
  EXPECT_TRUE(refuses(
      [&] { (void)fit(related_views(20, {6, 5}, 3, 1), {}, options, {.scale = Scale::view}); },
      "solver=anchored"));
}

TEST(Mfedch, StopsInsideTheOptimiserWhenAsked) {
  bool optimising = false;
  const Control control{
      .progress = [&](const Progress& progress) { optimising = progress.stage == "mfedch"; },
      .cancelled = [&] { return optimising; }};
  const MfedchOptions endless{.tau_sample = 0.01, .anchor = 0, .max_iter = 1 << 30, .tol = 0};
  EXPECT_THROW((void)fit(related_views(400, {20, 20}, 3, 1), {}, endless, {}, control),
               Interrupted);
}

TEST(Mfedch, FitsRemoteBlocksAsItDoesItsOwn) {
  const Views views = related_views(50, {6, 5}, 3, 1);
  const Settings settings{{"batch_size", 16}, {"seed", 3}, {"n_components", 4}};
  const BlockPlan plan = plan_blocks(50, 16, 3);
  const std::span order(plan.order);
  const Views first = take_rows(views, order.first(plan.sizes[0]));
  const Views rest = take_rows(views, order.subspan(plan.sizes[0]));
  PartialFit moments;
  moments.add(first);
  moments.add(rest);
  const Model remote = fit_mfedch_remotely(moments, settings, [&](const BlockRequest& request) {
    const BlockSum a = answer(request, first, {plan.sizes[0]});
    const BlockSum b = answer(request, rest, {plan.sizes.begin() + 1, plan.sizes.end()});
    return BlockSum{a.loss + b.loss, a.matrix + b.matrix};
  });
  EXPECT_TRUE(
      close(remote.transform(views), fit(views, {}, "mfedch", settings).transform(views), 1e-9));
}

TEST(Model, MatchesViewsByNameAndRefusesAGuess) {
  Views views = related_views(20, {4, 4, 3}, 3, 1);
  views[0].name = "genes";
  views[2].feature_names = {"a", "b", "c"};
  const Model model = fit(views, {}, CcaOptions{});
  const std::vector<Matrix> each = model.transform_views(views);
  EXPECT_TRUE(close(model.transform({views[2], views[0]}), each[0] + each[2], 1e-14));
  EXPECT_TRUE(refuses([&] { (void)model.transform({views[1]}); }, "more than one"));
  EXPECT_TRUE(refuses([&] { (void)model.transform({views[0], views[0]}); }, "given twice"));
  EXPECT_TRUE(
      close(model.transform({views[2].take_columns(std::vector<Index>{1, 2, 0})}), each[2], 1e-14));
  EXPECT_TRUE(refuses([&] { (void)model.predict(views); }, "without labels"));
}

TEST(Model, KeepsEveryClassAmongFewReferenceRows) {
  std::vector<double> numbers(60, 0);
  numbers[17] = 1;
  const Model model = fit(related_views(60, {4, 3}, 3, 1), Labels::from_numbers(numbers),
                          CcaOptions{}, {.reference_rows = 3});
  EXPECT_EQ(model.views[0].reference.rows(), 3);
  EXPECT_EQ(model.reference_labels.class_count(), 2);
}

TEST(Fit, GivesNoWeightToAColumnThatVariesOnlyByRounding) {
  Matrix mixed_units = noise(20, 4, 1);
  mixed_units.col(1) *= 1e4;
  mixed_units.col(0).setConstant(0.3);
  mixed_units(3, 0) = 0.1 + 0.2;
  MatrixF single = mixed_units.cast<float>();
  single(3, 0) = std::nextafter(0.3F, 1.0F);
  const Views views{mixed_units, single};
  PartialFit pieces;
  pieces.add(views);
  for (const Model& model :
       {fit(views, {}, RawOptions{}), PartialFit::from_bytes(pieces.to_bytes()).fit("raw")}) {
    for (const ViewModel& view : model.views) {
      EXPECT_EQ(view.preprocessor.scale(0), 0);
      EXPECT_GT(view.preprocessor.scale(2), 0);
    }
  }
}

TEST(Fit, RefusesWhatCannotFitInMemoryBeforeAllocating) {
  const View tall(Matrix(noise(1 << 18, 1, 1)));
  EXPECT_TRUE(
      refuses([&] { (void)fit({tall, tall}, {}, MfedchOptions{.solver = Solver::paper}); }, "GiB"));
}

}  // namespace
}  // namespace viewfold::testing
