// Times the C++ library on .npy files for run.py, and prints JSON.
//   viewfold_bench kernel A B tau=T
//   viewfold_bench gram A B
//   viewfold_bench fit FILE... method=NAME [labels=FILE] [OPTION=VALUE]...
//   viewfold_bench transform FILE... model=FILE
//   viewfold_bench knn FILE... labels=FILE
//   viewfold_bench tune FILE... method=NAME labels=FILE [OPTION=VALUE,VALUE...]...
//   viewfold_bench permute A B
#include <cblas.h>
#include <fmt/core.h>

#include <chrono>
#include <functional>
#include <limits>
#include <sstream>

#include "base/parallel.hpp"
#include "contrastive/softmax.hpp"
#include "data/dense.hpp"
#include "linalg/products.hpp"
#include "viewfold/fit.hpp"
#include "viewfold/io.hpp"
#include "viewfold/permutation_test.hpp"
#include "viewfold/tune.hpp"

namespace viewfold {
namespace {

/// The least time of as many runs as fit in a second, as timing.py does it.
double best_seconds(const std::function<void()>& work) {
  double best = std::numeric_limits<double>::max();
  double spent = 0;
  for (int runs = 0; spent < 1 || (runs < 3 && spent < 5); ++runs) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
    spent += taken.count();
  }
  return best;
}

/// Flops a second of sgemm on large square matrices, one to a thread, which is its best case.
double sgemm_rate() {
  constexpr Index kSide = 1536;
  constexpr Index kProducts = 8;
  const MatrixF ones = MatrixF::Ones(kSide, kSide);
  std::vector<MatrixF> results(kProducts, ones);
  return 2.0 * kSide * kSide * kSide * kProducts / best_seconds([&] {
           parallel_for(kProducts, [&](Index index) {
             cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kSide, 1,
                         ones.data(), kSide, ones.data(), kSide, 0, results[index].data(), kSide);
           });
         });
}

void time_kernel(const Views& views, double temperature) {
  const RunScope scope({});
  const MatrixF a = views[0].to_dense().cast<float>();
  const MatrixF b = views[1].to_dense().cast<float>();
  MatrixF a_gradient;
  MatrixF b_gradient;
  double loss = 0;
  const double seconds = best_seconds([&] {
    a_gradient.setZero(a.rows(), a.cols());
    b_gradient.setZero(b.rows(), b.cols());
    loss = info_nce(a, b, temperature, 1, a_gradient, b_gradient);
  });
  const double rate = 8 * static_cast<double>(a.rows() * a.size()) / seconds;
  fmt::print(R"({{"seconds": {}, "answer": [{}, {}, {}], "gflops": {}, "sgemm_gflops": {}}})",
             seconds, loss, a_gradient.cast<double>().norm(), b_gradient.cast<double>().norm(),
             rate / 1e9, sgemm_rate() / 1e9);
}

/// The floor under any method: X^T X of the joined views, or X X^T if they are wide, uncentred.
template <class T>
double gram_seconds(const Views& views) {
  const RunScope scope({});
  MatrixOf<T> joined(views[0].rows(), views[0].cols() + views[1].cols());
  joined << views[0].to_dense().cast<T>(), views[1].to_dense().cast<T>();
  const Op op = joined.rows() > joined.cols() ? Op::transpose : Op::plain;
  const Index side = std::min(joined.rows(), joined.cols());
  MatrixOf<T> products(side, side);
  return best_seconds([&] { lower_gram<T>(joined, op, products); });
}

/// Classifies the second half of the rows by the first.
double knn_seconds(const io::Loaded& data) {
  const Index half = data.rows() / 2;
  Views train;
  Views test;
  for (const View& view : data.views) {
    train.push_back(view.row_range(0, half));
    test.push_back(view.row_range(half, half));
  }
  const Labels labels = data.labels.take_rows(index_run(0, half));
  return best_seconds(
      [&] { (void)fit(train, labels, "raw", {{"scale", "none"}, {"head", "knn"}}).predict(test); });
}

double tune_seconds(const io::Loaded& data, const std::string& method, const Settings& lists) {
  TuneOptions options{.repeats = 1, .knn = 1};
  for (const auto& [name, list] : lists) {
    std::istringstream values(to_string(list));
    for (std::string value; std::getline(values, value, ',');) {
      options.grid[name].emplace_back(value);
    }
  }
  return best_seconds(
      [&] { (void)tune({.views = data.views, .labels = data.labels}, method, {}, options); });
}

void run(const std::vector<std::string>& words) {
  std::vector<std::string> files;
  Settings settings;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (const std::size_t equals = word->find('='); equals != std::string::npos) {
      settings[word->substr(0, equals)] = word->substr(equals + 1);
    } else {
      files.push_back(*word);
    }
  }
  const auto take = [&](const std::string& name) {
    const auto found = settings.extract(name);
    return found ? to_string(found.mapped()) : std::string();
  };
  const std::string method = take("method");
  const io::Loaded data = io::load(files, {.labels = take("labels"), .transpose = false});
  double seconds = 0;
  if (words[0] == "kernel") {
    time_kernel(data.views, std::stod(take("tau")));
    return;
  }
  if (words[0] == "gram") {
    seconds = data.views[0].is_float32() ? gram_seconds<float>(data.views)
                                         : gram_seconds<double>(data.views);
  } else if (words[0] == "fit") {
    seconds = best_seconds([&] { (void)fit(data.views, data.labels, method, settings); });
  } else if (words[0] == "knn") {
    seconds = knn_seconds(data);
  } else if (words[0] == "tune") {
    seconds = tune_seconds(data, method, settings);
  } else if (words[0] == "permute") {
    seconds = best_seconds([&] { (void)cca_permutation_test(data.views); });
  } else {
    const Model model = Model::load(take("model"));
    Views unnamed = data.views;
    for (View& view : unnamed) {
      view.name.clear();
    }
    seconds = best_seconds([&] { (void)model.transform(unnamed); });
  }
  fmt::print(R"({{"seconds": {}}})", seconds);
}

}  // namespace
}  // namespace viewfold

int main(int count, char** words) try {
  if (count < 3) {
    throw std::invalid_argument("usage: viewfold_bench WORK FILE... [NAME=VALUE]...");
  }
  viewfold::run({words + 1, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
