#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <functional>

#include "archive/npz.hpp"
#include "scratch_folder.hpp"
#include "viewfold/fit.hpp"
#include "viewfold/model.hpp"

namespace viewfold {
namespace {

namespace fs = std::filesystem;
using ModelFile = ScratchFolder;

/// A linear view and a kernel view, with every field set.
Model full_model() {
  return {.method = "made-up",
          .settings = {{"automatic", {}},
                       {"flag", true},
                       {"count", std::int64_t{-3}},
                       {"real", 2.0},
                       {"choice", std::string("view")},
                       {"each", std::vector{0.1, 1.0}}},
          .fusion = Fusion::concat,
          .unit_rows = UnitRows::fused,
          .zero_length = 1e-11,
          .views = {{.name = "gène \"a\"",
                     .feature_names = {"=1+1", "<script>", "x\ny["},
                     .preprocessor = {Vector::Random(3), Vector::Random(3)},
                     .weights = Matrix::Random(3, 2),
                     .reference = Matrix::Random(3, 2),
                     .loadings = Matrix::Random(3, 2)},
                    {.name = "b",
                     .source_columns = {7, 0, 2, 5},
                     .preprocessor = {Vector::Random(4), Vector::Random(4)},
                     .weights = Matrix::Random(5, 2),
                     .basis = Matrix::Random(4, 3),
                     .landmarks = Matrix::Random(5, 3),
                     .bandwidth = 0.1 + 0.2,
                     .offset = Vector::Random(5),
                     .reference = Matrix::Random(3, 2)}},
          .reference_labels = Labels::from_numbers(std::vector{7.0, -1.5, 7.0}),
          .summary = {.n_samples = 9,
                      .correlations = Vector::Random(2),
                      .shrinkage = {0.25, 0.5},
                      .loss_history = {3, 2, 1},
                      .evaluations = 4,
                      .message = "converged"}};
}

/// A well-formed archive with one array changed.
std::string with_array(const std::string& bytes, const std::string& name,
                       const archive::Array& array) {
  const archive::NpzReader file({.data = bytes});
  archive::NamedArrays arrays;
  for (const std::string& member : file.names()) {
    arrays.emplace_back(member, member == name ? array : file.read(member));
  }
  return archive::npz_bytes(arrays);
}

std::string with_text(const std::string& bytes, std::string_view from, std::string_view to) {
  std::string text = archive::NpzReader({.data = bytes}).read("viewfold_model").texts().front();
  text.replace(text.find(from), from.size(), to);
  return with_array(bytes, "viewfold_model",
                    {.kind = 'S', .item_bytes = std::ssize(text), .bytes = {.data = text}});
}

bool same(const Matrix& first, const Matrix& second) {
  return first.rows() == second.rows() && first.cols() == second.cols() && first == second;
}

/// Returns the child's wait status.
int in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    std::_Exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST_F(ModelFile, KeepsEveryField) {
  const Model model = full_model();
  model.save("m.npz");
  const Model loaded = Model::load("m.npz");
  EXPECT_EQ(loaded.method, model.method);
  EXPECT_TRUE(loaded.settings == model.settings);
  EXPECT_TRUE(loaded.fusion == Fusion::concat && loaded.unit_rows == UnitRows::fused);
  EXPECT_EQ(loaded.zero_length, 1e-11);
  ASSERT_EQ(loaded.views.size(), 2);
  for (const int at : {0, 1}) {
    const ViewModel& a = loaded.views[at];
    const ViewModel& b = model.views[at];
    EXPECT_TRUE(a.name == b.name && a.feature_names == b.feature_names &&
                a.source_columns == b.source_columns && a.bandwidth == b.bandwidth);
    EXPECT_TRUE(same(a.preprocessor.mean, b.preprocessor.mean) &&
                same(a.preprocessor.scale, b.preprocessor.scale) && same(a.offset, b.offset));
    for (const auto field : {&ViewModel::weights, &ViewModel::basis, &ViewModel::landmarks,
                             &ViewModel::reference, &ViewModel::loadings}) {
      EXPECT_TRUE(same(a.*field, b.*field));
    }
  }
  EXPECT_EQ(loaded.reference_labels.codes, (std::vector{1, 0, 1}));
  EXPECT_EQ(loaded.reference_labels.classes, model.reference_labels.classes);
  EXPECT_EQ(loaded.reference_labels.values, (std::vector{-1.5, 7.0}));
  const Summary& summary = loaded.summary;
  EXPECT_TRUE(summary.n_samples == 9 && summary.evaluations == 4 &&
              summary.message == "converged" && summary.termination == Termination::converged);
  EXPECT_TRUE(same(summary.correlations, model.summary.correlations));
  EXPECT_EQ(summary.shrinkage, model.summary.shrinkage);
  EXPECT_EQ(summary.loss_history, model.summary.loss_history);
}

TEST_F(ModelFile, BytesDoNotDependOnTheTimeZone) {
  const Model model = full_model();
  const std::string here = model.to_bytes();
  EXPECT_EQ(Model::from_bytes(here).to_bytes(), here);
  EXPECT_EQ(0, in_child([&] {
              setenv("TZ", "NZST-12NZDT,M9.5.0,M4.1.0/3", 1);
              tzset();
              std::_Exit(model.to_bytes() == here ? 0 : 1);
            }));
}

TEST_F(ModelFile, DamageIsRefusedOrHarmless) {
  const std::string bytes = full_model().to_bytes();
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    EXPECT_TRUE(refuses([&] { Model::from_bytes(bytes.substr(0, at)); }, "the saved model")) << at;
    std::string changed = bytes;
    changed[at] ^= static_cast<char>(1 << (at % 8));
    try {
      EXPECT_TRUE(Model::from_bytes(changed).to_bytes() == bytes) << at;  // such as a date
    } catch (const InputError&) {
      SUCCEED();
    }
  }
}

TEST_F(ModelFile, PartsThatDoNotFitAreRefused) {
  const std::string bytes = full_model().to_bytes();
  const auto refused = [](const std::string& changed, std::string_view words) {
    return refuses([&] { Model::from_bytes(changed); }, words);
  };
  const Matrix matrix = Matrix::Ones(7, 7);
  const Vector vector = Vector::Ones(7);
  for (const std::string name : {"weights", "basis", "landmarks", "reference", "loadings"}) {
    EXPECT_TRUE(refused(with_array(bytes, "view1_" + name, archive::array_of(matrix)), name));
  }
  for (const std::string name : {"scale", "offset"}) {
    EXPECT_TRUE(refused(with_array(bytes, "view1_" + name, archive::array_of(vector)), name));
  }
  const Vector gaps = Vector::Constant(3, std::nan(""));
  const Vector codes{{0, 1, 2}};
  EXPECT_TRUE(refused(with_array(bytes, "view0_mean", archive::array_of(gaps)), "NaN"));
  EXPECT_TRUE(refused(with_array(bytes, "view0_mean", archive::array_of(matrix)), "dimensions"));
  EXPECT_TRUE(
      refused(with_array(bytes, "reference_codes", archive::array_of(codes)), "not a class"));
  EXPECT_TRUE(refused(with_array(bytes, "reference_codes", archive::array_of(gaps)), "whole"));
  EXPECT_TRUE(refused(with_text(bytes, "\"format\":2", "\"format\":3"), "upgrade Viewfold"));
  EXPECT_TRUE(refused(with_text(bytes, "\"concat\"", "\"mean\""), "fusion"));
  EXPECT_TRUE(refused(with_text(bytes, "true", std::string(200'000, '[')), "limit"));
  EXPECT_TRUE(refused(with_text(bytes, "\"made-up\"", "5"), "damaged"));
  EXPECT_TRUE(
      refused(archive::npz_bytes({{"x", archive::array_of(matrix)}}), "not a Viewfold model"));
}

TEST_F(ModelFile, AHeadOrAStepThatDoesNotFitIsRefused) {
  const Views views{Matrix(Matrix::Random(12, 3)), Matrix(Matrix::Random(12, 4))};
  const Labels labels =
      Labels::from_numbers(std::vector<double>{0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2});
  const std::string bytes =
      fit(views, labels, "multikernel",
          {{"kernel", "gaussian"}, {"random_features", 8}, {"preprocess", "tfidf"}})
          .to_bytes();
  EXPECT_EQ(Model::from_bytes(bytes).to_bytes(), bytes);
  const Matrix matrix = Matrix::Ones(7, 7);
  const Vector vector = Vector::Ones(7);
  const auto refused = [&](const std::string& name, const archive::Array& array) {
    return refuses([&] { Model::from_bytes(with_array(bytes, name, array)); }, "need");
  };
  for (const std::string name : {"head_weights", "view1_head_weights", "view0_frequencies"}) {
    EXPECT_TRUE(refused(name, archive::array_of(matrix))) << name;
  }
  for (const std::string name : {"head_bias", "head_baseline", "head_class_values",
                                 "view0_head_bias", "view1_idf", "view_weights"}) {
    EXPECT_TRUE(refused(name, archive::array_of(vector))) << name;
  }
}

TEST_F(ModelFile, AKillOrAFullDiskLeavesTheEarlierFile) {
  put("m.npz", "earlier");
  const Model model = full_model();
  const auto save_with_little_room = [&](void (*on_full)(int)) {
    return in_child([&] {
      const rlimit room{.rlim_cur = 1000, .rlim_max = 1000};
      setrlimit(RLIMIT_FSIZE, &room);
      std::signal(SIGXFSZ, on_full);
      std::_Exit(refuses([&] { model.save("m.npz"); }, "cannot write m.npz") ? 0 : 1);
    });
  };
  EXPECT_EQ(save_with_little_room(SIG_IGN), 0);
  EXPECT_EQ(file_count(), 1);
  EXPECT_TRUE(WIFSIGNALED(save_with_little_room([](int) { std::raise(SIGKILL); })));
  EXPECT_EQ(contents("m.npz"), "earlier");
}

TEST_F(ModelFile, SavingKeepsPermissionsAndLinks) {
  const fs::perms secret = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(put("real.npz", "earlier"), secret);
  fs::create_symlink("real.npz", "link.npz");
  full_model().save("link.npz");
  EXPECT_TRUE(fs::is_symlink("link.npz"));
  EXPECT_EQ(fs::status("real.npz").permissions(), secret);
  EXPECT_EQ(Model::load("real.npz").method, "made-up");
}

TEST_F(ModelFile, ABrokenModelIsNotSaved) {
  Model model = full_model();
  model.views[0].weights(0, 0) = std::nan("");
  EXPECT_TRUE(refuses([&] { model.save("m.npz"); }, "NaN"));
  EXPECT_EQ(file_count(), 0);
}

}  // namespace
}  // namespace viewfold
