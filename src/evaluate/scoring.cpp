#include "evaluate/scoring.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "data/dense.hpp"
#include "evaluate/clustering.hpp"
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
Vector judge(const Neighbours& neighbours, const Labels& train, const Labels& test, Metric metric) {
  const Predictions predicted = vote(neighbours, train);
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
                                    judge(sets.views[view], train, test, metric)));
      sum += figures.back().rows;
    }
    figures.push_back(
        mean_figure(name, Score::Of::mean, {}, sum / static_cast<double>(sets.views.size())));
  }
  figures.push_back(
      mean_figure(name, Score::Of::fused, {}, judge(sets.fused, train, test, metric)));
}

void add_recall(std::vector<Figure>& figures, const Embedded& embedded, const Scoring& scoring) {
  // A lone test row has no rival, so it always finds its partner.
  if (embedded.aligned_views().empty() || embedded.aligned_views().front().rows() < 2) {
    return;
  }
  const Matrix hits = cross_view_hits(embedded.aligned_views(), scoring.recall_at);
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

Fold::Fold(const DataSet& data, const Split& split)
    : train{.views = take_rows(data.views, split.train),
            .labels = data.labels.take_rows(split.train),
            .groups = data.groups.take_rows(split.train)},
      test(take_rows(data.views, split.test)),
      test_labels(data.labels.take_rows(split.test)) {}

Model Fold::fit(const Choice& choice) {
  if (!fitter_) {
    fitter_.emplace(train.views, train.labels);
  }
  return fitter_->fit(choice.method, choice.settings, Fitter::Detail::embedding_only);
}

bool is_small(const DataSet& data) {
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
  return contains(metrics, Metric::accuracy) || contains(metrics, Metric::mae);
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

std::vector<Figure> score(const Embedded& embedded, const Labels& train, const Labels& test,
                          const Scoring& scoring) {
  NeighbourSets sets;
  if (scoring.needs_neighbours()) {
    sets = embedded.neighbours(std::min(scoring.knn, train.size()), scoring.view_names.size() > 1);
  }
  std::vector<Figure> figures;
  for (const Metric metric : scoring.metrics) {
    if (metric == Metric::accuracy || metric == Metric::mae) {
      add_predictions(figures, sets, train, test, metric, scoring);
    } else if (metric == Metric::recall) {
      add_recall(figures, embedded, scoring);
    } else if (metric == Metric::clustering) {
      add_clustering(figures, embedded, test, scoring.seed);
    }
  }
  return figures;
}

}  // namespace viewfold
