#include "evaluate/scoring.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "data/dense.hpp"
#include "evaluate/clustering.hpp"
#include "evaluate/correlations.hpp"
#include "evaluate/recall.hpp"
#include "evaluate/usage.hpp"
#include "graph/kmeans.hpp"

namespace viewfold {
namespace {

Figure mean_figure(std::string metric, Score::Of of, std::string view, Vector rows) {
  const double value = rows.mean();
  return {.metric = std::move(metric),
          .of = of,
          .view = std::move(view),
          .value = value,
          .rows = std::move(rows)};
}

/// Per test row, whether the vote is right, or how far off the mean is.
Vector judge(const Predictions& predicted, const Labels& train, const Labels& test, Metric metric) {
  Vector rows(test.size());
  for (Index row = 0; row < test.size(); ++row) {
    rows[row] = metric == Metric::mae
                    ? std::abs(predicted.means[row] - test.value_of(row))
                    : static_cast<double>(train.classes[predicted.codes[row]] == test.name_of(row));
  }
  return rows;
}

void add_predictions(std::vector<Figure>& figures, const NeighbourSets& sets, const Labels& train,
                     const Labels& test, Metric metric, const Scoring& scoring) {
  const std::string name(to_string(metric));
  if (!sets.views.empty()) {
    Vector sum = Vector::Zero(test.size());
    for (std::size_t view = 0; view < sets.views.size(); ++view) {
      figures.push_back(mean_figure(name, Score::Of::view, scoring.view_names[view],
                                    judge(vote(sets.views[view], train), train, test, metric)));
      sum += figures.back().rows;
    }
    figures.push_back(
        mean_figure(name, Score::Of::mean, {}, sum / static_cast<double>(sets.views.size())));
  }
  figures.push_back(
      mean_figure(name, Score::Of::fused, {}, judge(vote(sets.fused, train), train, test, metric)));
}

void add_alignment(std::vector<Figure>& figures, std::span<const Matrix> views, const Dataset& test,
                   Metric metric, const Scoring& scoring) {
  // A lone test row has no rival, so it always finds its partner.
  if (views.empty() || views.front().rows() < 2) {
    return;
  }
  if (metric == Metric::correlation) {
    figures.push_back(
        mean_figure("correlation", Score::Of::mean, {}, correlation_terms(views).rowwise().mean()));
    return;
  }
  const Matrix hits = cross_view_hits(views, scoring.recall_at, Partners(test));
  for (Index at = 0; at < hits.cols(); ++at) {
    figures.push_back(
        mean_figure(recall_name(scoring.recall_at[at]), Score::Of::mean, {}, hits.col(at)));
  }
}

void add_clustering(std::vector<Figure>& figures, const Embedded& embedded, const Labels& test,
                    Index seed) {
  constexpr Index kRestarts = 10;
  const Clustering clustering =
      k_means(embedded.test_points(index_run(0, test.size())), test.class_count(), seed, kRestarts);
  const Agreement found = agreement(clustering.cluster_of, test);
  figures.push_back({.metric = "kmeans_accuracy", .value = found.accuracy});
  figures.push_back({.metric = "nmi", .value = found.nmi});
}

}  // namespace

Fold::Fold(const Dataset& data, const Split& split)
    : train(data.take_rows(split.train)), test(data.take_rows(split.test)) {}

Model Fold::fit(const Choice& choice) {
  if (!fitter_) {
    fitter_.emplace(train);
  }
  return fitter_->fit(choice.method, choice.settings, Fitter::Detail::embedding_only);
}

bool is_small(const Dataset& data) {
  constexpr Index kMostRows = 10000;
  constexpr Index kMostNumbers = Index{1} << 23;
  Index numbers = 0;
  for (const View& view : data.views) {
    numbers += view.is_sparse() ? std::ssize(view.sparse()->values) + (view.rows() * view.rows())
                                : view.rows() * view.cols();
  }
  return data.views.front().rows() <= kMostRows && numbers <= kMostNumbers;
}

void for_each_index(Index count, bool at_once, const std::function<void(Index)>& task) {
  if (at_once) {
    parallel_for(count, task);
    return;
  }
  for (Index index = 0; index < count; ++index) {
    checkpoint();
    task(index);
  }
}

bool Scoring::needs_neighbours() const {
  return std::any_of(metrics.begin(), metrics.end(), is_prediction);
}

double soft_error(const Embedded& embedded, const Labels& train, const Labels& test) {
  constexpr double kSharpness = 10;
  constexpr double kRounding = 1e-12;
  const Matrix distances = embedded.squared_distances();
  const double farthest = distances.maxCoeff();
  double sum = 0;
  for (Index row = 0; row < test.size(); ++row) {
    const auto own = std::find(train.classes.begin(), train.classes.end(), test.name_of(row)) -
                     train.classes.begin();
    double same = farthest;
    double other = farthest;
    for (Index col = 0; col < train.size(); ++col) {
      double& least = train.codes[col] == own ? same : other;
      least = std::min(least, distances(row, col));
    }
    const double a = std::sqrt(std::max(same, kRounding * farthest));
    const double b = std::sqrt(std::max(other, kRounding * farthest));
    sum += a + b > 0 ? 1 / (1 + std::exp(kSharpness * (b - a) / (b + a))) : 0.5;
  }
  return sum / static_cast<double>(test.size());
}

std::vector<Figure> score(const Embedded& embedded, const Fold& fold, const Scoring& scoring) {
  const Labels& train = fold.train.labels;
  const Labels& test = fold.test.labels;
  NeighbourSets sets;
  if (scoring.needs_neighbours()) {
    sets = embedded.neighbours(std::min(scoring.knn, train.size()), scoring.view_names.size() > 1);
  }
  std::vector<Figure> figures;
  for (const Metric metric : scoring.metrics) {
    if (is_prediction(metric)) {
      add_predictions(figures, sets, train, test, metric, scoring);
    } else if (needs_of(metric) == Needs::views) {
      add_alignment(figures, embedded.aligned_views(), fold.test, metric, scoring);
    } else if (metric == Metric::clustering) {
      add_clustering(figures, embedded, test, scoring.seed);
    }
  }
  return figures;
}

std::vector<Figure> score_constant(const Fold& fold, const Scoring& scoring) {
  const Labels& train = fold.train.labels;
  const Index rows = fold.test.rows();
  std::vector<Figure> figures;
  for (const Metric metric : scoring.metrics) {
    if (is_prediction(metric)) {
      std::vector<std::int32_t> codes = train.codes;
      std::sort(codes.begin(), codes.end());
      Eigen::VectorXi counts = Eigen::VectorXi::Zero(train.class_count());
      for (const std::int32_t code : codes) {
        ++counts(code);
      }
      const auto commonest = std::max_element(counts.begin(), counts.end()) - counts.begin();
      const Predictions guess{
          std::vector(rows, static_cast<std::int32_t>(commonest)),
          Vector::Constant(rows, train.numeric() ? train.values[codes[codes.size() / 2]] : 0)};
      figures.push_back(mean_figure(std::string(to_string(metric)), Score::Of::fused, {},
                                    judge(guess, train, fold.test.labels, metric)));
    } else if (needs_of(metric) == Needs::views) {
      const std::vector<Matrix> collapsed(fold.test.views.size(), Matrix::Zero(rows, 1));
      add_alignment(figures, collapsed, fold.test, metric, scoring);
    }
  }
  return figures;
}

}  // namespace viewfold
