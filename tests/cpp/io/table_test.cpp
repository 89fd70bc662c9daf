#include <fmt/format.h>

#include <random>

#include "scratch_folder.hpp"
#include "viewfold/io.hpp"

namespace viewfold::io {
namespace {

using Names = std::vector<std::string>;

class Tables : public ScratchFolder {
 protected:
  static Loaded read(std::string_view text, const LoadOptions& options = {},
                     const std::string& columns = {}) {
    return load({put("t.csv", text) + columns}, options);
  }

  static bool holds(const Loaded& data, const Matrix& expected) {
    const Matrix found = data.views.at(0).to_dense();
    return found.rows() == expected.rows() && found.cols() == expected.cols() && found == expected;
  }
};

TEST_F(Tables, EveryOrdinaryFormReadsAsTheCleanFile) {
  for (const std::string_view text : {
           "sample,a,b\nA,1200.5,-2\nB,0.25,4\nC,5,6.5\n",
           "\uFEFFsample,a,b\r\nA,1200.5,-2\r\nB,0.25,4\r\nC,5,6.5",
           "sample,a,b\rA,1200.5,-2\rB,0.25,4\rC,5,6.5\r",
           "sample\ta\tb\nA\t1.2005e3\t-2\nB\t.25\t+4\nC\t5.\t6.5\n",
           "sample;a;b\nA;1200,5;-2\nB;0,25;4\nC;5;6,5\n",
           "sample;a;b\nA;1.200,5;\u22122\nB;0,25;4\nC;5;6,5\n",
           "sample;a;b\nA;1\u00A0200,5;-2\nB;0,25;4\nC;5;6,5\n",
           "sample,a,b\nA,\"1200,5\",-2\nB,\"0,25\",4\nC,5,\"6,5\"\n",
           "sample,a,b\nA,\"1,200.5\",-2\nB,0.25,4\nC,5,6.5\n",
           "\"\",\"a\",\"b\"\n\"A\",\"1200.5\",\"-2\"\n\"B\",0.25,4\n\"C\",5,6.5\n",
           "a b\nA 1200.5 -2\nB 0.25 4\nC 5 6.5\n",
           "  mouse       a     b\n  A    1200.5    -2  \n  B      0.25     4\n  C   5   6.5\n",
           "sample, a , b\n\nA, 1200.5, -2\n  \n,,\nB , 0.25 , 4\nC, 5, 6.5\n\n,,\n",
           "sample,a,b,\nA,1200.5,-2,\nB,0.25,4,\nC,5,6.5,\n",
           "Results 2020,,\n,,\nsample,a,b\nA,1200.5,-2\nB,0.25,4\nC,5,6.5\n",
           "My results\nsample,a,b\nA,1200.5,-2\nB,0.25,4\nC,5,6.5\n",
           "# a 5\" disk, today\nsep=,\nsample,a,b\nA,1200.5,-2\nB,0.25,4\nC,5,6.5\n",
           "#id|a|b\nA|1200.5|-2\nB|0.25|4\nC|5|6.5\n",
           "a,note,b,sample\n1200.5,\"x,\ny\",-2,A\n0.25,5\" x,4,B\n5,,6.5,C\n",
           "sample,a,b,patient_id,Class\nA,1200.5,-2,7,1\nB,0.25,4,8,1\nC,5,6.5,9,2\n",
       }) {
    SCOPED_TRACE(text);
    Loaded data;
    ASSERT_NO_THROW(data = read(text));
    EXPECT_TRUE(holds(data, Matrix{{1200.5, -2}, {0.25, 4}, {5, 6.5}}));
    EXPECT_EQ(data.sample_names, (Names{"A", "B", "C"}));
    EXPECT_EQ(data.views[0].feature_names, (Names{"a", "b"}));
  }
}

TEST_F(Tables, SmallTablesWithoutAHeader) {
  EXPECT_TRUE(holds(read("1.5,2\n3,4\n"), Matrix{{1.5, 2}, {3, 4}}));
  EXPECT_TRUE(holds(read("1.5,2,7\n"), Matrix{{1.5, 2, 7}}));
  EXPECT_TRUE(holds(read("1.5 2\n"), Matrix{{1.5, 2}}));
  EXPECT_TRUE(holds(read("a b\n1.5 2\n"), Matrix{{1.5, 2}}));
  EXPECT_TRUE(holds(read("1,5;2\n3;4,5\n"), Matrix{{1.5, 2}, {3, 4.5}}));
  EXPECT_TRUE(holds(read("1,5 2,5\n3,5 4,5\n", {.decimal = ','}), Matrix{{1.5, 2.5}, {3.5, 4.5}}));
  EXPECT_TRUE(holds(read("# x,y\n1,TRUE\n3,false\n"), Matrix{{1, 1}, {3, 0}}));
  EXPECT_TRUE(holds(read("#1,1,2\n#2,3,4\n"), Matrix{{1, 2}, {3, 4}}));
  EXPECT_TRUE(holds(read("Run 5\n1.5,2\n3,4\n5,6\n"), Matrix{{1.5, 2}, {3, 4}, {5, 6}}));
  EXPECT_TRUE(holds(read("x\n1,5\n2,5\n", {.decimal = ','}), Matrix{{1.5}, {2.5}}));
  EXPECT_TRUE(holds(read(",0,1\n0,1.5,2\n1,3,4\n"), Matrix{{1.5, 2}, {3, 4}}));
}

TEST_F(Tables, DoubtfulFilesAreRefusedWithTheCause) {
  using namespace std::string_view_literals;
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"", "empty"},
      {"a,b\n", "no rows of numbers"},
      {"a,b\n1,2\n3,-inf\n", "line 3, column 2 (\"b\"): the value is not finite"},
      {"a,b\n1,1e999\n3,4\n", "line 2, column 2"},
      {"a,b\n1,2\n3,about 4\n", "\"about 4\" is not a plain number"},
      {"a,b\n1,2%\n3,4%\n", "\"2%\" is not a plain number"},
      {"a,b\n1,2\n3\n5,6\n", "line 3 has 1 field"},
      {"a,b\n1,2\n3,4,5\n5,6\n7,8\n", "line 3 has 3 field"},
      {"1,2\n3,4,5\n6,7,8\n", "line 1 has 2 field"},
      {"id,a,b\nA2,1,2\nA3,3,4\nSee note 1,,\n", "a heading or a remark"},
      {"a,b\nkg,cm\n1,2\n3,4\n", "line 2 holds no numbers"},
      {"a,b,c\n1,2,\"x\n3,4,y\n", "quote is never closed"},
      {"a;b\n1.234;2\n3;4\n", "--decimal"},
      {"a\tb\n1,234\t2\n3\t4\n", "--decimal"},
      {"a\tb\n1.234\t987\n345\t4.000\n", "--decimal"},
      {"a;b\n1,5;2.5\n3,5;4\n", "decimal mark"},
      {"x\n1,5\n2,5\n", "--decimal ,"},
      {"id,a\nA,1\nB,2\nTotal,3\n", "totals"},
      {"a,b,c\n1,2,3\n4,5,6\n2,2,2\n7,9,11\n", "totals"},
      {"400,410,420\n7,2,9\n1,8,3\n", "--header yes"},
      {"17,5,230\n0.5,0.1,0.2\n0.3,0.9,0.7\n", "--header yes"},
      {"id,a\nA,1\nB,2\nA,3\n", "repeated: \"A\""},
      {"id,caf\xE9\nA,1\nB,2\n", "save the file as UTF-8"},
      {"\xFF\xFE"
       "1\0,\0"
       "2\0"sv,
       "UTF-8"},
      {"\xD0\xCF\x11\xE0\0"sv, "save it as .xlsx"}};
  for (const auto& [text, words] : cases) {
    EXPECT_TRUE(refuses([&text = text] { read(text); }, words)) << text;
  }
}

TEST_F(Tables, ANumericHeaderAndALastColumnOfLabelsNeedFlags) {
  const std::string text = "0,1,2,0\n5,1,9,1\n2,7,3,2\n4,4,1,1\n";
  EXPECT_TRUE(refuses([&] { read(text); }, "--header yes"));
  EXPECT_TRUE(refuses([&] { read(text, {.spelling = Spelling::python}); }, "header=True"));
  EXPECT_TRUE(refuses([&] { read(text, {.header = true}); }, "--labels last"));
  const Loaded data = read(text, {.labels = "last", .header = true});
  EXPECT_TRUE(holds(data, Matrix{{5, 1, 9}, {2, 7, 3}, {4, 4, 1}}));
  EXPECT_EQ(data.labels.codes, (std::vector{0, 1, 0}));
  EXPECT_EQ(read(text, {.header = false}).rows(), 4);
}

TEST_F(Tables, ColumnsAreChosenByNameOrPosition) {
  const std::string text = "id,mir-1,mir-2,age,kind,grade\nA,1,2,3,x,1\nB,4,5,6,y,2\n";
  const auto chosen = [&](const std::string& columns) {
    return read(text, {.labels = "grade"}, ':' + columns).views[0].feature_names;
  };
  EXPECT_EQ(chosen("2-3"), (Names{"mir-1", "mir-2"}));
  EXPECT_EQ(chosen("mir-2-age"), (Names{"mir-2", "age"}));
  EXPECT_EQ(chosen("AGE,mir*"), (Names{"age", "mir-1", "mir-2"}));
  EXPECT_EQ(chosen("1-2,last"), (Names{"mir-1"}));  // names and labels are never features
  EXPECT_TRUE(refuses([&] { chosen("0-2"); }, "positions run from 1 to 6"));
  EXPECT_TRUE(refuses([&] { chosen("kind"); }, "not a plain number"));
  EXPECT_TRUE(refuses([&] { chosen("2,mir-1"); }, "twice"));
}

TEST_F(Tables, SamplesMayBeColumns) {
  const Loaded data = read("gene,A,B\ng1,1,2\ng2,3,4\ng3,5,7\n", {.transpose = true}, ":g2-g3");
  EXPECT_TRUE(holds(data, Matrix{{3, 5}, {4, 7}}));
  EXPECT_EQ(data.sample_names, (Names{"A", "B"}));
}

TEST_F(Tables, LargeFilesReadExactlyWhereverTheBlocksAreCut) {
  std::mt19937_64 random(1);
  for (const std::string_view note : {"plain", "\"one\r\n\"\"1,2,3\"\"\nmore\n\""}) {
    Matrix expected(80'000, 2);
    std::string text = "id,note,a,b\r\n";
    for (Index row = 0; row < expected.rows(); ++row) {
      for (double& value : expected.row(row)) {
        value = std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 200) - 160);
      }
      text += fmt::format("s{},{},{},{}\r\n", row, note, expected(row, 0), expected(row, 1));
    }
    const Loaded data = read(text);
    EXPECT_TRUE(holds(data, expected));
    EXPECT_EQ(data.sample_names.back(), "s79999");
    if (note == "plain") {
      text.insert(text.find("s70000,"), "late,x,1,x\n")
          .insert(text.find("s9000,"), "early,x,x,1\n");
      EXPECT_TRUE(refuses([&] { read(text); }, "line 9002, column 3"));
    }
  }
}

}  // namespace
}  // namespace viewfold::io
