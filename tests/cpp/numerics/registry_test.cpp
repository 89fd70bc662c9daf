
#include <array>

#include "fit/fitter.hpp"
#include "linalg/products.hpp"
#include "samples.hpp"
#include "viewfold/partial.hpp"

// The contract that every method keeps.
namespace viewfold::testing {
namespace {

struct Variant {
  std::string method;
  Settings settings;
  std::string name;

  friend std::ostream& operator<<(std::ostream& out, const Variant& variant) {
    return out << variant.name;
  }
};

std::vector<Variant> variants() {
  std::vector<Variant> all;
  for (const MethodInfo& info : methods()) {
    // Few random features keep the sanitizers' run short.
    all.push_back({info.name,
                   info.name == "multikernel" ? Settings{{"random_features", 64}} : Settings{},
                   info.name});
  }
  for (const std::string loss :
       {"simclr", "moco", "invp", "mochi", "pcl", "hcsc", "byol", "simsiam", "instdisc", "pirl"}) {
    all.push_back({"mfedch", {{"sample_loss", loss}, {"max_iter", 3}}, "mfedch_" + loss});
  }
  all.push_back({"mfedch", {{"solver", "paper"}, {"max_iter", 3}}, "mfedch_paper"});
  all.push_back({"mfedch", {{"batch_size", 10}, {"max_iter", 3}}, "mfedch_blocks"});
  all.push_back({"kcca", {{"landmarks", 12}, {"pca", 4}}, "kcca_nystrom"});
  all.push_back({"multikernel",
                 {{"kernel", "gaussian"}, {"random_features", 64}, {"pca", 5}},
                 "multikernel_gaussian"});
  all.push_back({"raw", {{"pca", 5}}, "raw_pca"});
  return all;
}

class Contract : public ::testing::TestWithParam<Variant> {
 protected:
  static constexpr Index kRows = 24;

  [[nodiscard]] Model fitted(const Views& data, Settings more = {},
                             const Control& control = {}) const {
    more.merge(Settings(GetParam().settings));
    return fit(data, labels, GetParam().method, more, control);
  }

  static bool has_option(const std::string& name) {
    return resolve_settings(GetParam().method, {}).contains(name);
  }

  // One view is tall and one is wide, so that both routes run.
  const Views train = related_views(kRows, {6, 26}, 3, 1);
  const Views test = related_views(15, {6, 26}, 3, 2);
  const Labels labels = cyclic_labels(kRows, 3);
};

TEST_P(Contract, GivesTheSameBitsOnAnyNumberOfThreads) {
  EXPECT_EQ(fitted(train, {}, {.threads = 1}).to_bytes(), fitted(train).to_bytes());
}

TEST_P(Contract, SavesLoadsAndTransformsNewRows) {
  const Model model = fitted(train);
  const Matrix embedded = model.transform(test);
  const Model loaded = Model::from_bytes(model.to_bytes());
  EXPECT_EQ(loaded.transform(test), embedded);
  EXPECT_TRUE(close(model.fuse(model.transform_views(test)), embedded, 1e-14));
  EXPECT_TRUE(
      close(model.transform(take_rows(test, std::vector<Index>{7})), embedded.row(7), 1e-10));
  // GFA's factors given one view are no part of a sum.
  EXPECT_EQ(model.transform({test[1]}) == model.transform_views(test)[1], model.method != "gfa");

  const Predictions predicted = loaded.predict(test);
  int right = 0;
  for (Index row = 0; row < 15; ++row) {
    right += predicted.codes[row] == row % 3 ? 1 : 0;
  }
  EXPECT_GE(right, 9) << "chance is 5";
}

TEST_P(Contract, TreatsSparseRowsAsDenseOnes) {
  const auto check = [&](double offset, const Settings& settings) {
    Views dense;
    Views sparse;
    for (const View& view : train) {
      Matrix values = view.to_dense();
      values = (values.array().abs() < 0.5).select(0, values);
      values.col(0) = view.to_dense().col(0).array() + offset;
      dense.emplace_back(values);
      sparse.emplace_back(sparse_copy(values));
    }
    EXPECT_TRUE(close(outer_gram(fitted(sparse, settings).transform(sparse)),
                      outer_gram(fitted(dense, settings).transform(dense)), 1e-6));
  };
  check(1, {});
  // Uncentred, as the paper's solver is by default, such an offset lets one bit of the input move
  // the answer by 1e-4, so there is no one answer to compare.
  check(1e5, GetParam().name == "mfedch_paper" ? Settings{{"scale", "view"}} : Settings{});
}

TEST_P(Contract, ReportsThePearsonCorrelationsOfItsScores) {
  const Views tall = related_views(kRows, {6, 5}, 3, 1);
  const Model model = fitted(tall);
  if (GetParam().method == "raw") {
    EXPECT_EQ(model.summary.correlations.size(), 0);
    return;
  }
  const auto standard = [](const Matrix& columns) -> Matrix {
    return Matrix(columns.rowwise() - columns.colwise().mean()).colwise().normalized();
  };
  const std::vector<Matrix> scores = model.transform_views(tall);
  EXPECT_TRUE(close(model.summary.correlations,
                    product_tn(standard(scores[0]), standard(scores[1])).diagonal(), 1e-7));
  const Matrix described = standard(model.method == "gfa" ? model.transform(tall) : scores[0]);
  EXPECT_TRUE(
      close(model.views[0].loadings, product_tn(standard(tall[0].to_dense()), described), 1e-7));
  EXPECT_TRUE(close(model.views[0].score_correlations, gram(described), 1e-7));
}

TEST_P(Contract, RefusesBadOptionsAndBadData) {
  EXPECT_TRUE(refuses([&] { (void)fitted(train, {{"colour", 1}}); }, "has no option 'colour'"));
  for (const OptionInfo& option : method_info(GetParam().method).options) {
    for (const Value& bad : {Value("nonsense"), Value(-1), Value(std::nan(""))}) {
      EXPECT_TRUE(
          refuses([&] { (void)fitted(train, {{option.name, bad}}); }, option.name + " must be"));
    }
    for (const Value& value : option.grid) {
      EXPECT_EQ(option.checked(to_string(value)), value) << option.name;
    }
  }
  if (has_option("n_components")) {
    EXPECT_TRUE(refuses([&] { (void)fitted(train, {{"n_components", 500}}); }, "allows at most"));
  }
  Matrix broken = train[1].to_dense();
  broken(4, 2) = HUGE_VAL;
  EXPECT_TRUE(refuses([&] { (void)fitted({train[0], broken}); },
                      "'view2' has infinity at row 5, column 3"));
  EXPECT_TRUE(
      refuses([&] { (void)fitted(train).transform({View(), broken}); }, "infinity at row 5"));
  EXPECT_TRUE(
      refuses([&] { (void)fitted({train[0], Matrix(Matrix::Ones(kRows, 2))}); }, "is constant"));
  EXPECT_TRUE(refuses([&] { (void)fitted({train[0], test[1]}); }, "has 15 rows"));
}

TEST_P(Contract, TakesHolesUnlabelledRowsAndCovariates) {
  Matrix holed = train[1].to_dense();
  holed(4, 2) = std::nan("");
  holed.row(9).setConstant(std::nan(""));
  Dataset data{.views = {train[0], holed},
               .labels = labels,
               .covariates = {{.name = "age", .values = Vector::LinSpaced(kRows, 0.5, 9)}}};
  std::fill_n(data.labels.codes.begin(), 6, Labels::kUnlabelled);
  const Model model =
      Model::from_bytes(fit(data, GetParam().method, GetParam().settings).to_bytes());
  const Views rows = with_covariates(data.views, data.covariates);
  EXPECT_TRUE(model.transform(rows).allFinite());
  EXPECT_TRUE(model.impute(rows)[1].allFinite());
  EXPECT_EQ(model.summary.missing[1].rows, 1);
  EXPECT_EQ(model.summary.n_unlabelled, 6);
}

TEST_P(Contract, TakesThreeViewsOrSaysThatItCannot) {
  const Views three = related_views(kRows, {6, 5, 7}, 3, 1);
  if (method_info(GetParam().method).two_views_only) {
    EXPECT_TRUE(refuses([&] { (void)fitted(three); }, "two views only"));
  } else {
    EXPECT_EQ(fitted(three).transform_views(three)[2].rows(), kRows);
  }
}

TEST_P(Contract, FitsInPiecesOrSaysThatItCannot) {
  const Views tall = related_views(kRows, {6, 5}, 3, 1);
  PartialFit pieces;
  std::vector<Index> order;
  for (const std::vector<Index>& rows :
       {std::vector<Index>{1, 4}, {0}, {2,  3,  5,  6,  7,  8,  9,  10, 11, 12, 13,
                                        14, 15, 16, 17, 18, 19, 20, 21, 22, 23}}) {
    order.insert(order.end(), rows.begin(), rows.end());
    PartialFit piece;
    piece.add(take_rows(tall, rows), labels.take_rows(rows));
    pieces.merge(PartialFit::from_bytes(piece.to_bytes()));
  }
  const auto fit_pieces = [&] { return pieces.fit(GetParam().method, GetParam().settings); };
  if (!method_info(GetParam().method).from_moments || GetParam().settings.contains("pca")) {
    EXPECT_TRUE(refuses(fit_pieces, "needs all the rows at once"));
    return;
  }
  const Model model = fit_pieces();
  EXPECT_TRUE(close(model.transform(tall), fitted(tall).transform(tall), 1e-9));
  EXPECT_EQ(model.classes().classes, labels.classes);
  const Model whole =
      fit(take_rows(tall, order), labels.take_rows(order), GetParam().method, GetParam().settings);
  EXPECT_TRUE(close(model.predict_proba(tall).probabilities,
                    whole.predict_proba(tall).probabilities, 1e-6));
}

TEST_P(Contract, IsNotChangedByWhatItsFitterDidBefore) {
  Fitter fitter({.views = train, .labels = labels});
  Settings settings = GetParam().settings;
  (void)fitter.fit("cdclmp", {{"n_neighbors", 2}});
  (void)fitter.fit(GetParam().method, settings);
  if (has_option("n_components")) {
    settings["n_components"] = 1;
  }
  EXPECT_TRUE(close(fitter.fit(GetParam().method, settings).transform(test),
                    fitted(train, settings).transform(test), 1e-8));
}

/// A value of the option that is neither its default nor near it.
Value another_value(const OptionInfo& option) {
  static const Settings kChosen{
      {"preprocess", "sqrt"}, {"class_weight", "0=3"}, {"n_components", 1}, {"pca", 3},
      {"landmarks", 9},       {"batch_size", 10},      {"shrinkage", 0.05}, {"target", "numbers"},
      {"max_iter", 1},        {"n_features", 3}};
  if (kChosen.contains(option.name)) {
    return kChosen.at(option.name);
  }
  if (option.type == OptionType::choice || option.type == OptionType::flag) {
    return option.choices.empty() ? Value(option.default_value == Value(false))
                                  : Value(option.choices.back());
  }
  return option.type == OptionType::integer || option.lowest > 0.7 ? Value(3) : Value(0.7);
}

TEST_P(Contract, SharesNothingStaleWhenAnyOneOptionChanges) {
  Settings base = GetParam().settings;
  base.emplace("head", "knn");  // the head's folds have Fitters of their own
  if (has_option("max_iter")) {
    base.emplace("max_iter", 2);
  }
  Fitter fitter({.views = train, .labels = labels});
  for (const OptionInfo& option : method_info(GetParam().method).options) {
    Settings changed = base;
    changed[option.name] = option.name == "head" ? Value("linear") : another_value(option);
    if (option.name == "class_weight") {
      changed["head"] = "linear";
    }
    (void)fitter.fit(GetParam().method, base);
    std::array<Model, 2> models;
    const std::string shared = refusal([&] { models[0] = fitter.fit(GetParam().method, changed); });
    const std::string fresh =
        refusal([&] { models[1] = fit(train, labels, GetParam().method, changed); });
    ASSERT_EQ(shared, fresh) << option.name;
    if (fresh.empty()) {
      EXPECT_TRUE(close(models[0].transform(test), models[1].transform(test), 1e-7)) << option.name;
      EXPECT_TRUE(close(models[0].predict(test).means, models[1].predict(test).means, 1e-6))
          << option.name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Registry, Contract, ::testing::ValuesIn(variants()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace viewfold::testing
