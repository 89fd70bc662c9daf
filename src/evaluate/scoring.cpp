#include "evaluate/scoring.hpp"

#include <array>
#include <cmath>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "data/dense.hpp"
#include "data/presence.hpp"
#include "evaluate/clusters.hpp"
#include "evaluate/recall.hpp"
#include "evaluate/usage.hpp"
#include "graph/kmeans.hpp"
#include "model/correlation_terms.hpp"

namespace viewfold {
namespace {

bool needs_probabilities(Metric metric) {
  return metric == Metric::auc || metric == Metric::log_loss;
}

Figure mean_figure(std::string metric, Score::Of of, std::string view, Vector rows) {
  const double value = rows.mean();
  return {.metric = std::move(metric),
          .of = of,
          .view = std::move(view),
          .value = value,
          .rows = std::move(rows)};
}

Predictions only_rows(const Predictions& all, const std::vector<Index>& rows) {
  Predictions part;
  for (std::size_t at = 0; !all.codes.empty() && at < rows.size(); ++at) {
    part.codes.push_back(all.codes[rows[at]]);
  }
  if (all.means.size() > 0) {
    part.means = all.means(rows);
  }
  if (all.probabilities.size() > 0) {
    part.probabilities = all.probabilities(rows, Eigen::all);
  }
  return part;
}

/// A view is judged on the rows that have it, and their mean stands in for the others.
Vector judge_view(Metric metric, const Predicted& predicted, Index view, const Dataset& test) {
  const std::vector<Index> rows = all_but(empty_rows({test.views[view]}), test.rows());
  if (rows.empty() || std::ssize(rows) == test.rows()) {
    return judge(metric, predicted.views[view], predicted.classes, test.labels);
  }
  const Vector own = judge(metric, only_rows(predicted.views[view], rows), predicted.classes,
                           test.labels.take_rows(rows));
  Vector terms = Vector::Constant(test.rows(), own.mean());
  terms(rows) = own;
  return terms;
}

void add_predictions(std::vector<Figure>& figures, const Predicted& predicted, const Dataset& test,
                     Metric metric, const Scoring& scoring) {
  const std::string name(to_string(metric));
  if (!predicted.views.empty()) {
    Vector sum = Vector::Zero(test.rows());
    for (Index view = 0; view < std::ssize(predicted.views); ++view) {
      figures.push_back(mean_figure(name, Score::Of::view, scoring.view_names[view],
                                    judge_view(metric, predicted, view, test)));
      sum += figures.back().rows;
    }
    figures.push_back(
        mean_figure(name, Score::Of::mean, {}, sum / static_cast<double>(predicted.views.size())));
  }
  figures.push_back(mean_figure(name, Score::Of::fused, {},
                                judge(metric, predicted.fused, predicted.classes, test.labels)));
}

/// The best guess for this metric from the training labels alone.
Predictions constant_guess(const Labels& train, Index rows, Metric metric) {
  Vector shares = Vector::Zero(train.class_count());
  for (const std::int32_t code : train.codes) {
    ++shares(code);
  }
  shares /= shares.sum();
  if (needs_of(metric) == Needs::classes) {
    std::int32_t commonest = 0;
    shares.maxCoeff(&commonest);
    return {
        .codes = std::vector(rows, commonest),
        .probabilities = shares.transpose().replicate(needs_probabilities(metric) ? rows : 0, 1)};
  }
  std::vector<std::int32_t> codes = train.codes;
  std::ranges::sort(codes);
  const double mean = shares.dot(Eigen::Map<const Vector>(train.values.data(), shares.size()));
  return {.means = Vector::Constant(
              rows, metric == Metric::mae ? train.values[codes[codes.size() / 2]] : mean)};
}

void add_alignment(std::vector<Figure>& figures, std::span<const Matrix> views, const Dataset& test,
                   Metric metric, const Scoring& scoring) {
  // A lone test row has no rival, so it always finds its partner.
  if (views.empty() || views.front().rows() < 2) {
    return;
  }
  const auto terms = [&](std::span<const Matrix> scores, const Dataset& rows) -> Matrix {
    if (metric == Metric::correlation) {
      return correlation_terms(scores).rowwise().mean();
    }
    return cross_view_hits(scores, scoring.recall_at, Partners(rows));
  };
  const auto of_pair = [&](const std::vector<Index>& rows, Index first, Index second) {
    const Dataset pair{.views = {test.views[first], test.views[second]}, .groups = test.groups};
    return terms(
        std::array<Matrix, 2>{views[first](rows, Eigen::all), views[second](rows, Eigen::all)},
        pair.take_rows(rows));
  };
  const Matrix presence = presence_of(test.views);
  const Matrix found =
      presence.size() > 0 ? mean_over_pairs(presence, of_pair) : terms(views, test);
  for (Index at = 0; at < found.cols(); ++at) {
    figures.push_back(mean_figure(
        metric == Metric::correlation ? "correlation" : recall_name(scoring.recall_at[at]),
        Score::Of::mean, {}, found.col(at)));
  }
}

/// The split's training rows, and then its spare ones without their labels.
Dataset training_side(const Dataset& data, const Split& split) {
  std::vector<Index> rows = split.train;
  rows.insert(rows.end(), split.unlabelled.begin(), split.unlabelled.end());
  Dataset side = data.take_rows(rows);
  if (std::vector<std::int32_t>& codes = side.labels.codes;
      !codes.empty() && !split.unlabelled.empty()) {
    std::fill(codes.begin() + std::ssize(split.train), codes.end(), Labels::kUnlabelled);
    side.labels = side.labels.take_rows(index_run(0, side.rows()));
  }
  return with_weight(side);
}

void add_clustering(std::vector<Figure>& figures, const Embedded& embedded, const Fold& fold,
                    const Scoring& scoring) {
  constexpr Index kRestarts = 10;
  const Labels& test = fold.test.labels;
  const Index seed = scoring.seed;
  if (scoring.assigns) {
    const Clustering own =
        k_means(embedded.train_points(), fold.train.labels.class_count(), seed, kRestarts);
    std::ranges::move(cluster_figures(embedded.nearest_clusters(own), test),
                      std::back_inserter(figures));
    return;
  }
  const Clustering clustering =
      k_means(embedded.test_points(index_run(0, test.size())), test.class_count(), seed, kRestarts);
  const Agreement found = agreement(clustering.cluster_of, test);
  figures.push_back({.metric = "kmeans_accuracy", .value = found.accuracy});
  figures.push_back({.metric = "nmi", .value = found.nmi});
}

}  // namespace

Fold::Fold(const Dataset& data, const Split& split)
    : train(training_side(data, split)), test(data.take_rows(split.test)) {}

Model Fold::fit(const Choice& choice, const Scoring& scoring) {
  if (!fitter_) {
    fitter_.emplace(train);
  }
  if (scoring.warm_start) {
    fitter_->warm_start();
  }
  using Detail = Fitter::Detail;
  const Detail heads = scoring.view_names.size() > 1 ? Detail::heads : Detail::fused_head;
  return fitter_->fit(choice.method, scoring.completed(choice.settings),
                      scoring.predicts() ? heads : Detail::embedding_only);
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

bool Scoring::predicts() const { return std::ranges::any_of(metrics, is_prediction); }

bool Scoring::predicts_numbers() const {
  return predicts() && std::ranges::all_of(metrics, [](Metric metric) {
           return !is_prediction(metric) || needs_of(metric) == Needs::numbers;
         });
}

Settings Scoring::completed(Settings settings) const {
  if (knn) {
    settings["head"] = "knn";
  }
  if (const auto given = settings.find("target");
      predicts() && (given == settings.end() || to_string(given->second) == "auto")) {
    settings["target"] = predicts_numbers() ? "numbers" : "classes";
  }
  return settings;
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

std::vector<Figure> score(const Embedded& embedded, const Fold& fold, const Scoring& scoring,
                          Tally* tally, const Labels& all) {
  const Labels& test = fold.test.labels;
  Predicted predicted;
  if (scoring.predicts()) {
    const bool tallied =
        tally != nullptr && !scoring.predicts_numbers() && all.class_count() <= Tally::kMostClasses;
    predicted = embedded.predict(
        fold.train, fold.test,
        {.knn = scoring.knn,
         .numbers = scoring.predicts_numbers(),
         .per_view = scoring.view_names.size() > 1,
         .probabilities = tallied || std::ranges::any_of(scoring.metrics, needs_probabilities)});
    if (tallied && !predicted.fused.codes.empty()) {
      *tally = Tally(predicted.fused, predicted.classes, test, all);
    }
  }
  std::vector<Figure> figures;
  for (const Metric metric : scoring.metrics) {
    if (is_prediction(metric)) {
      add_predictions(figures, predicted, fold.test, metric, scoring);
    } else if (needs_of(metric) == Needs::views) {
      add_alignment(figures, embedded.aligned_views(), fold.test, metric, scoring);
    } else if (metric == Metric::clustering) {
      add_clustering(figures, embedded, fold, scoring);
    }
  }
  return figures;
}

std::vector<Figure> score_constant(const Fold& fold, const Scoring& scoring) {
  const Labels train = fold.train.labels.take_rows(fold.train.labels.labelled_rows());
  const Index rows = fold.test.rows();
  std::vector<Figure> figures;
  for (const Metric metric : scoring.metrics) {
    if (is_prediction(metric)) {
      add_predictions(figures, {train, constant_guess(train, rows, metric)}, fold.test, metric,
                      scoring);
    } else if (needs_of(metric) == Needs::views) {
      const std::vector<Matrix> collapsed(fold.test.views.size(), Matrix::Zero(rows, 1));
      add_alignment(figures, collapsed, fold.test, metric, scoring);
    }
  }
  return figures;
}

}  // namespace viewfold
