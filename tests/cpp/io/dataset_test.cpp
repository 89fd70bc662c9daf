#include <gmock/gmock.h>

#include <cmath>

#include "scratch_folder.hpp"
#include "viewfold/io.hpp"

namespace viewfold::io {
namespace {

using Names = std::vector<std::string>;

class Datasets : public ScratchFolder {
 protected:
  static std::string four() { return put("a.csv", "sample,x\nA,1\nB,2\nC,3\nZoé,4\n"); }

  static Labels labels_from(std::string_view text, const std::string& column = {}) {
    return load({four()}, {.labels = put("kinds.csv", text) + column}).labels;
  }

  static std::vector<double> first_column(const View& view) {
    const Vector column = view.to_dense().col(0);
    return {column.begin(), column.end()};
  }

  static Names paired(const Names& model_names, const Names& specs) {
    Model model;
    for (const std::string& name : model_names) {
      model.views.push_back(
          {.name = name, .preprocessor = {.mean = Vector::Zero(name == "wide" ? 3 : 2)}});
    }
    for (const std::string& spec : specs) {
      put(spec.substr(spec.find('=') + 1), spec == "three.csv" ? "5,1,2\n" : "5,1\n");
    }
    Names names;
    for (const View& view : load_for(model, specs).views) {
      names.push_back(view.name);
    }
    return names;
  }
};

TEST_F(Datasets, RowsAreJoinedByName) {
  const Loaded data =
      load({four(), "mine=" + put("b.csv", "id,y\nZoe\u0301,40\nB,20\nA,10\nC,30\n")},
           {.labels = put("l.csv", "kind,mouse\nu,C\nv,Zoé\nu,A\nv,B\n")});
  EXPECT_EQ(data.sample_names, (Names{"A", "B", "C", "Zoé"}));
  EXPECT_EQ(first_column(data.views[1]), (std::vector<double>{10, 20, 30, 40}));
  EXPECT_EQ(data.labels.codes, (std::vector{0, 1, 0, 1}));
  EXPECT_TRUE(data.views[0].name == "a" && data.views[1].name == "mine");
  EXPECT_TRUE(!data.sources[0].name_given && data.sources[1].name_given);
  EXPECT_EQ(data.files.size(), 3);
}

TEST_F(Datasets, KeysUnderAnUnknownNameStillJoin) {
  Loaded data = load({put("a.csv", "mouse,x\n11,1\n12,2\n13,3\n"),
                      put("b.csv", "mouse,y\n13,30\n11,10\n12,20\n")});
  EXPECT_EQ(first_column(data.views[1]), (std::vector<double>{10, 20, 30}));
  data = load({put("a.csv", "x,tube\n1,a\n2,b\n3,c\n4,d\n5,e\n6,f\n7,g\n"),
               put("b.csv", "y,tube\n7,g\n6,f\n5,e\n4,d\n3,c\n2,b\n1,a\n")});
  EXPECT_EQ(first_column(data.views[1]), first_column(data.views[0]));
}

TEST_F(Datasets, MissingSamplesAreListedOrDropped) {
  const Names specs{four(), put("b.csv", "id,y\nC,30\nE,50\nA,10\n")};
  EXPECT_TRUE(refuses([&] { load(specs); }, "b.csv lacks 2 sample(s) of a.csv: \"B\", \"Zoé\""));
  const Loaded data =
      load(specs, {.labels = put("l.csv", "id,k\nA,1\nB,NA\nC,2\n"), .join = Join::inner});
  EXPECT_EQ(data.sample_names, (Names{"A", "C"}));
  EXPECT_EQ(first_column(data.views[1]), (std::vector<double>{10, 30}));
  EXPECT_EQ(data.labels.values, (std::vector<double>{1, 2}));
}

TEST_F(Datasets, AnOuterJoinKeepsEverySample) {
  const Loaded data = load({four(), put("b.csv", "id,y\nC,30\nE,50\nA,NA\n")},
                           {.labels = put("l.csv", "id,k\nA,u\nB,NA\nE,v\n"),
                            .covariates = {put("c.csv", "id,age\nE,61\nA,47\n")},
                            .join = Join::outer});
  EXPECT_EQ(data.sample_names, (Names{"A", "B", "C", "Zoé", "E"}));
  EXPECT_THAT(first_column(data.views[1]),
              testing::Pointwise(testing::NanSensitiveDoubleEq(),
                                 std::vector<double>{NAN, NAN, 30, NAN, 50}));
  EXPECT_EQ(data.labels.codes, (std::vector{0, -1, -1, -1, 1}));
  EXPECT_EQ(data.covariates.at(0).values[4], 61);
}

TEST_F(Datasets, UnnamedRowsFollowOnlyOneClearOrder) {
  const std::string plain = put("p.csv", "5\n6\n7\n8\n");
  EXPECT_EQ(load({plain, four()}).sample_names.size(), 4);
  const std::string shuffled = put("b.csv", "id,y\nB,2\nA,1\nC,3\nZoé,4\n");
  EXPECT_TRUE(refuses([&] { load({plain, four(), shuffled}); }, "p.csv has no sample names"));
  EXPECT_TRUE(refuses([&] { load({plain, put("q.csv", "5\n6\n")}); }, "q.csv has 2"));
}

TEST_F(Datasets, LabelFilesComeInManyForms) {
  for (const std::string_view text :
       {"u\nv\nu\nv\n", "diet\nu\nv\nu\nv\n", "1\n2\n1\n2\n", "y\n1.0\n2\n1\n2.0\n", "1,2,1,2\n",
        "stage 1\nstage 2\nstage 1\nstage 2\n", "A,u\nC,u\nB,v\nZoé,v\n", "A u\nC u\nB v\nZoé v\n",
        "id;y\nA;0,5\nB;1,5\nC;0,5\nZoé;1,5\n", "id,y,note\nA,u,ok\nB,v,ok\nC,u,ok\nZoé,v,ok\n",
        "01\n1\n01\n1\n", "AaBb\naabb\nAaBb\naabb\n", "2\n3a\n2\n3a\n",
        "class\nother\nclass\nother\n"}) {
    EXPECT_EQ(labels_from(text).codes, (std::vector{0, 1, 0, 1})) << text;
  }
  EXPECT_EQ(labels_from("age,sex\n30,1\n41,0\n30,1\n52,0\n", ":age").values,
            (std::vector<double>{30, 41, 52}));
}

TEST_F(Datasets, DoubtfulLabelsAreRefused) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"label\nu\nv\nu\n", "has 3"},
      {"u\nv\nu\nv\nu\n", "has 5"},
      {"y\nNA\nNA\nNA\nNA\n", "no label for any"},
      {"y\n1.1\n1.10\n1.1\n1.2\n", "same number"},
      {"male\nMale\nmale\nMale\n", "spelling"},
      {"sample\nB\nA\nC\nZoé\n", "the sample names, not labels"},
      {"1.5\n(2)\n3\n4\n", "\"(2)\""},
      {"id,age,sex\nA,1,f\nB,2,m\nC,3,f\nZoé,4,m\n", "FILE:COLUMN"}};
  for (const auto& [text, words] : cases) {
    EXPECT_TRUE(refuses([&text = text] { labels_from(text); }, words)) << text;
  }
  const Names disagreeing{put("a.csv", "x,k\n1,u\n2,v\n"), put("b.csv", "y,k\n1,v\n2,u\n")};
  EXPECT_TRUE(refuses([&] { load(disagreeing, {.labels = "k"}); }, "differ"));
  EXPECT_TRUE(refuses([&] { load(disagreeing, {.labels = "q"}); }, "it has k"));
}

TEST_F(Datasets, ARowOfLabelsIsCountedWithoutTheTitlesAboveIt) {
  const std::string view = put("x.csv", "1.5\n2\n4\n");
  const std::string labels = put("l.csv", "sam\n k1 1.q\nTil;;te\nx;y\n");
  EXPECT_TRUE(refuses([&] { load({view}, {.labels = labels}); }, "l.csv"));
}

TEST_F(Datasets, SplitsReadBackFromEveryFormat) {
  const SplitRoles splits{{1, 2}, {2, 0}, {1, 1}, {0, 2}};
  for (const std::string name : {"s.csv", "s.tsv", "s.npz", "s.mat"}) {
    write_splits(name, splits.colwise().reverse(), {"Zoé", "C", "B", "A"});
    EXPECT_TRUE(roles_of(load({four()}, {.splits = name}).splits, 4) == splits) << name;
  }
  for (const std::string name : {"s.csv", "s.npy"}) {
    write_splits(name, splits);
    EXPECT_TRUE(roles_of(load({four()}, {.splits = name}).splits, 4) == splits) << name;
  }
  EXPECT_TRUE(
      roles_of(load({four()}, {.splits = put("w.csv", "train\ntest\nTrain\nunused\n")}).splits,
               4) == splits.col(0));
  EXPECT_TRUE(refuses([] { load({four()}, {.splits = put("w.csv", "0\n1\n0\n1\n")}); }, "no test"));
  EXPECT_TRUE(refuses([] { load({four()}, {.splits = put("w.csv", "1\n2\n3\n1\n")}); }, "\"3\""));
}

TEST_F(Datasets, FilesArePairedWithTheModelsViews) {
  const Names trained{"train-mrna", "train-mirna"};
  const Names swapped{"train-mirna", "train-mrna"};
  EXPECT_EQ(paired(trained, {"test-mrna.csv", "test-mirna.csv"}), trained);
  EXPECT_EQ(paired(trained, {"test-mirna.csv", "test-mrna.csv"}), swapped);
  EXPECT_EQ(paired(trained, {"p.csv", "q.csv"}), trained);
  EXPECT_EQ(paired(trained, {"train-mirna=p.csv", "q.csv"}), swapped);
  EXPECT_EQ(paired(trained, {"test-mirna.csv"}), Names{"train-mirna"});
  EXPECT_EQ(paired({"narrow", "wide"}, {"three.csv"}), Names{"wide"});
  EXPECT_TRUE(refuses([&] { paired(trained, {"p.csv"}); }, "NAME=FILE"));
  EXPECT_TRUE(refuses([&] { paired({"x_1", "x_2"}, {"fold_2.csv"}); }, "NAME=FILE"));
  EXPECT_TRUE(refuses([&] { paired(trained, {"mrna=p.csv"}); }, "no view named 'mrna'"));
}

TEST_F(Datasets, EmbeddingsAndAwkwardNamesReadBack) {
  const Names names{"=1+1", "-a", "'=x", "@b,\"c\"", "#5", "<script>", "two\nlines", "晨村 🎨"};
  const Matrix values = Matrix::Random(8, 3) * 1e-7;
  for (const std::string name : {"e.csv", "e.tsv", "e.npz", "e.mat", "e.npy"}) {
    EmbeddingWriter writer(name, 8, {{.cols = 3}}, names);
    writer.append(std::vector<Matrix>{values.topRows(5)});
    writer.append(std::vector<Matrix>{values.bottomRows(3)});
    EXPECT_FALSE(std::filesystem::exists(name));
    writer.finish();
    const Loaded data = load({name});
    EXPECT_TRUE(data.views[0].to_dense() == values) << name;
    EXPECT_EQ(data.sample_names, name == "e.npy" ? Names() : names) << name;
  }
  EXPECT_TRUE(contents("e.csv").starts_with("sample,z1,z2,z3\n'=1+1,"));
  EXPECT_TRUE(contents("e.samples.csv").starts_with("sample\n'=1+1\n'-a\n''=x\n\"'@b,"));
}

TEST_F(Datasets, AnUnfinishedOutputReplacesNothing) {
  put("e.csv", "earlier");
  {
    EmbeddingWriter writer("e.csv", 2, {{.cols = 1}});
    writer.append(std::vector<Matrix>{Matrix::Ones(1, 1)});
    EXPECT_TRUE(refuses([&] { writer.finish(); }, "only 1 of 2"));
  }
  EXPECT_EQ(contents("e.csv"), "earlier");
  EXPECT_EQ(file_count(), 1);
  EXPECT_TRUE(refuses([] { check_output_path("e.xlsx"); }, ".csv"));
  EXPECT_TRUE(refuses([] { check_output_path("nowhere/e.csv"); }, "cannot write"));
}

TEST_F(Datasets, ViewNamesCannotLeaveTheOutputFolder) {
  EmbeddingWriter writer("e.npy", 1, {{.name = "../a", .cols = 1}, {.name = "__/A", .cols = 1}});
  writer.append(std::vector<Matrix>(2, Matrix::Ones(1, 1)));
  EXPECT_EQ(writer.finish(), (std::vector<std::filesystem::path>{"e.___a.npy", "e.___A_2.npy"}));
}

TEST_F(Datasets, PredictionsAreATable) {
  write_predictions("p.csv", {.codes = {1, 0}, .means = Vector{{1.5, -1}}},
                    Labels::from_numbers(std::vector{-1.0, 2.0}), {"A", "B"});
  EXPECT_EQ(contents("p.csv"), "sample,predicted,mean\nA,2,1.5\nB,-1,-1\n");
  write_predictions("p.csv", {.codes = {0}}, Labels::from_text(Names{"=A1"}));
  EXPECT_EQ(contents("p.csv"), "predicted\n'=A1\n");
}

}  // namespace
}  // namespace viewfold::io
