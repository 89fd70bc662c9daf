#include "fit/describe.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/dense.hpp"
#include "data/presence.hpp"
#include "fit/loadings.hpp"
#include "linalg/factor.hpp"
#include "model/correlation_terms.hpp"
#include "model/embed.hpp"
#include "model/factors.hpp"

namespace viewfold {
namespace {

/// Sums over the training rows of products of the scores Y_m, which are centred but for unit rows.
struct ScoreSums {
  Matrix totals;                     // row m: the sums of Y_m
  Matrix products;                   // row m V + v, for v <= m: the sums of Y_m o Y_v
  std::vector<Matrix> with_columns;  // Z_m^T Y_m
  std::vector<Matrix> squares;       // Y_m^T Y_m
  // On landmarks, with Y the mean of the other views:
  std::vector<Matrix> with_others;  // Z_m^T Y
  std::vector<Matrix> grams;        // Y^T Y

  ScoreSums() = default;
  explicit ScoreSums(const Model& model) {
    const Index views = std::ssize(model.views);
    totals.setZero(views, model.views.front().component_count());
    products.setZero(views * views, totals.cols());
    for (const ViewModel& view : model.views) {
      with_columns.emplace_back(Matrix::Zero(view.feature_count(), totals.cols()));
      const Index side = view.landmarks.size() > 0 ? totals.cols() : 0;
      squares.emplace_back(Matrix::Zero(totals.cols(), totals.cols()));
      with_others.emplace_back(Matrix::Zero(view.feature_count(), side));
      grams.emplace_back(Matrix::Zero(side, side));
    }
  }

  void merge(const ScoreSums& other) {
    totals += other.totals;
    products += other.products;
    for (std::size_t m = 0; m < with_columns.size(); ++m) {
      with_columns[m] += other.with_columns[m];
      squares[m] += other.squares[m];
      with_others[m] += other.with_others[m];
      grams[m] += other.grams[m];
    }
  }
};

ScoreSums sums_from_gram(const Model& model, TrainingSet& data) {
  ScoreSums sums(model);
  const std::vector<Range> columns = data.compact_columns();
  const Index views = std::ssize(model.views);
  for (Index m = 0; m < views; ++m) {
    for (Index v = 0; v <= m; ++v) {
      sums.with_columns[m] = product(
          data.gram().block(columns[m].first, columns[v].first, columns[m].count, columns[v].count),
          model.views[v].weights);
      sums.products.row((m * views) + v) =
          sums.with_columns[m].cwiseProduct(model.views[m].weights).colwise().sum();
    }
    sums.squares[m] = product_tn(model.views[m].weights, sums.with_columns[m]);
  }
  return sums;
}

Matrix mean_of_others(const std::vector<Matrix>& scores, Index m) {
  Matrix sum = -scores[m];
  for (const Matrix& own : scores) {
    sum += own;
  }
  return sum / static_cast<double>(scores.size() - 1);
}

ScoreSums sums_from_rows(const Projection& projection) {
  const Model& model = projection.model;
  TrainingSet& data = *projection.data;
  const Index views = std::ssize(model.views);
  std::vector<Embedder> embedders;
  Index numbers = 0;
  for (Index m = 0; m < views; ++m) {
    embedders.push_back(projection.embedder(m));
    numbers += model.views[m].weights.size();
  }
  const Matrix presence = data.presence();
  const Index blocks = ceil_div(data.rows(), 1024);
  return parallel_fold(
      blocks, fold_parts(numbers), ScoreSums(model),
      [&](ScoreSums& sums, Index block) {
        const Range rows = even_part(data.rows(), blocks, block);
        std::vector<Matrix> scores;
        for (Index m = 0; m < views; ++m) {
          const Matrix& kept = model.views[m].reference;
          scores.push_back(kept.rows() == data.rows() && data.holes(m).absent.empty()
                               ? Matrix(kept.middleRows(rows.first, rows.count))
                               : embedders[m].embed(rows));
          if (presence.size() > 0) {  // a kernel takes an absent row to something other than zero
            scores[m].array().colwise() *= presence.col(m).segment(rows.first, rows.count).array();
          }
          sums.totals.row(m) += scores[m].colwise().sum();
          for (Index v = 0; v <= m; ++v) {
            sums.products.row((m * views) + v) += scores[m].cwiseProduct(scores[v]).colwise().sum();
          }
        }
        for (Index m = 0; m < views; ++m) {
          data.view(m).back_project<double>(rows, scores[m], sums.with_columns[m]);
          sums.squares[m] += gram(scores[m]);
          if (sums.grams[m].size() > 0) {
            const Matrix others = mean_of_others(scores, m);
            data.view(m).back_project<double>(rows, others, sums.with_others[m]);
            sums.grams[m] += gram(others);
          }
        }
      },
      [](ScoreSums& total, const ScoreSums& part) { total.merge(part); });
}

/// Each view's embedding of some training rows, with NaN where they lack it.
std::vector<Matrix> embed_present(const Projection& projection, const std::vector<Index>& rows) {
  Matrix presence = projection.data->presence();
  if (presence.size() > 0) {
    presence = presence(rows, Eigen::all).eval();
  }
  std::vector<Matrix> scores;
  for (Index m = 0; m < std::ssize(projection.model.views); ++m) {
    scores.push_back(projection.embedder(m).embed(rows));
    set_absent(scores.back(), presence, m, std::nan(""));
  }
  return scores;
}

/// GFA's factors of the training rows, given all their views. One view's own estimate of a factor
/// that it has no part in is tiny, but would still correlate with its columns.
Matrix joint_factors(const Model& model, const TrainingSet& data) {
  std::vector<ViewModel> stepped;  // the training set's views have had their steps
  for (const ViewModel& view : model.views) {
    stepped.push_back(
        {.preprocessor = {.mean = view.preprocessor.mean, .scale = view.preprocessor.scale},
         .factors = view.factors});
  }
  return posterior_factors(stepped, data.views());
}

void describe_view(Projection& projection, Index m, const ScoreSums& sums, const Matrix& factors) {
  TrainingSet& data = *projection.data;
  ViewModel& view = projection.model.views[m];
  const ScaledView& rows = data.view(m);
  const Missing& missing = data.holes(m).missing;
  Matrix scores;
  if (factors.size() > 0 || (missing.cells > 0 && data.has_rows())) {
    scores = factors.size() > 0 ? factors : projection.embedder(m).embed(rows.all_rows());
    scores = centred_scores(std::move(scores), data, m);
    set_loadings(view, data, m, rows.back_projection(rows.all_rows(), scores), gram(scores));
  } else {
    const auto present = static_cast<double>(data.rows() - missing.rows);
    set_loadings(view, data, m, sums.with_columns[m],
                 sums.squares[m] - (gram(sums.totals.middleRows(m, 1)) / present));
  }
  if (missing.cells > 0) {
    leave_out_holes(view, data, m, scores);
  }
  if (sums.grams[m].size() > 0) {
    view.decoder = regression(sums.grams[m], sums.with_others[m].transpose());
  }
}

}  // namespace

std::vector<Index> reference_sample(const Labels& labels, Index most, Index seed) {
  std::vector<Index> rows = labels.labelled_rows();
  if (most >= std::ssize(rows)) {
    return rows;
  }
  Random(seed).shuffle(rows);
  std::vector<bool> seen(labels.classes.size());
  std::vector<bool> first_of_class(labels.codes.size());
  for (const Index row : rows) {
    first_of_class[row] = !seen[labels.codes[row]];
    seen[labels.codes[row]] = true;
  }
  std::stable_partition(rows.begin(), rows.end(), [&](Index row) { return first_of_class[row]; });
  rows.resize(most);
  std::sort(rows.begin(), rows.end());
  return rows;
}

void describe_scores(Projection& projection) {
  Model& model = projection.model;
  TrainingSet& data = *projection.data;
  const bool linear = model.unit_rows != UnitRows::views || !data.has_rows();
  const ScoreSums sums = linear && projection.gram_is_enough() ? sums_from_gram(model, data)
                                                               : sums_from_rows(projection);
  const Index views = std::ssize(model.views);
  const auto centred = [&](Index m, Index v) -> Vector {
    return sums.products.row((m * views) + v) -
           (sums.totals.row(m).cwiseProduct(sums.totals.row(v)) / static_cast<double>(data.rows()));
  };
  const Matrix factors =
      model.views.front().factors.weights.size() > 0 ? joint_factors(model, data) : Matrix();
  Vector correlations = Vector::Zero(views > 1 ? sums.totals.cols() : 0);
  for (Index m = 0; m < views; ++m) {
    const Vector unit = inverse_lengths(centred(m, m));
    for (Index v = 0; v < m; ++v) {
      correlations += centred(m, v).cwiseProduct(unit).cwiseProduct(inverse_lengths(centred(v, v)));
    }
    describe_view(projection, m, sums, factors);
  }
  const double pairs = static_cast<double>(views * (views - 1)) / 2;
  correlations /= pairs;
  if (data.presence().size() > 0) {
    correlations =
        correlation_terms(embed_present(projection, index_run(0, data.rows()))).colwise().mean();
  }
  model.summary.correlations = correlations.cwiseMin(1).cwiseMax(-1);
}

void keep_reference(Projection& projection, const CommonOptions& common) {
  // Rows that nobody asked for serve only a vote in this process, so they must be cheap.
  constexpr Index kUnaskedRows = 10000;
  constexpr Index kUnaskedNumbers = Index{1} << 26;
  Model& model = projection.model;
  Labels labels = projection.data->labels();
  const Vector& confidence = projection.data->supervision.confidence;
  for (Index row = 0; row < confidence.size(); ++row) {  // a guess gets no vote
    labels.codes[row] = confidence(row) < 1 ? Labels::kUnlabelled : labels.codes[row];
  }
  const bool asked = common.reference_rows || common.head == HeadKind::knn;
  const Index most = common.reference_rows.value_or(asked ? labels.size() : kUnaskedRows);
  Index numbers = 0;
  for (const ViewModel& view : model.views) {
    numbers += std::min(most, labels.size()) * view.component_count();
  }
  if (numbers == 0 || (!asked && (numbers > kUnaskedNumbers || !projection.data->has_rows()))) {
    return;
  }
  require_memory(8.0 * static_cast<double>(numbers),
                 "keeping rows for predict (the option reference_rows)");
  const std::vector<Index> rows = reference_sample(labels, most, common.seed);
  model.reference_labels = labels.take_rows(rows);
  std::vector<Matrix> scores = embed_present(projection, rows);
  fill_absent(model, scores);
  for (std::size_t m = 0; m < model.views.size(); ++m) {
    model.views[m].reference = std::move(scores[m]);
  }
}

bool is_barely_shrunk(const Model& model) {
  return needs_exact_moments(model.summary.shrinkage) && model.settings.at("shrinkage") != Value();
}

void order_by_correlation(Projection& projection) {
  Model& model = projection.model;
  Vector& correlations = model.summary.correlations;
  std::vector<Index> order = index_run(0, correlations.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return correlations(a) > correlations(b); });
  correlations = correlations(order).eval();
  for (auto& [m, shortcut] : projection.shortcuts) {
    shortcut.weights = shortcut.weights(Eigen::all, order).eval();
  }
  for (ViewModel& view : model.views) {
    view.score_deviations = view.score_deviations(order).eval();
    view.score_correlations = view.score_correlations(order, order).eval();
    if (view.decoder.size() > 0) {
      view.decoder = view.decoder(order, Eigen::all).eval();
    }
    for (Matrix* matrix : {&view.weights, &view.loadings, &view.reference}) {
      if (matrix->size() > 0) {
        *matrix = (*matrix)(Eigen::all, order).eval();
      }
    }
  }
}

}  // namespace viewfold
