#include "viewfold/methods/gfa.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/dense.hpp"
#include "gfa/rotation.hpp"
#include "linalg/factor.hpp"
#include "training/estimates.hpp"
#include "training/iterations.hpp"
#include "training/method.hpp"

namespace viewfold {
namespace {

constexpr Index kMostFactors = 40;

/// Bernoulli's likelihood takes a dense copy, so a larger view of zeros and ones stays Gaussian.
bool is_binary(TrainingSet& data, std::size_t m, Index rows) {
  constexpr Index kMostCells = Index{1} << 24;
  const View& view = data.views()[m];
  bool binary = rows * view.cols() <= kMostCells && data.preprocessor(m).step == Step::none;
  for (Index row = 0; binary && row < view.rows(); ++row) {
    for_each_in_row(view, row, [&](Index /*col*/, double value) {
      binary = binary && (value == 0 || value == 1 || std::isnan(value));
    });
  }
  return binary;
}

/// More rows than these would hardly move the weights. A sparse view's rows are cheap, and its weak
/// factors stand out from the noise only where the rows outnumber its columns.
std::vector<Index> rows_to_fit(TrainingSet& data) {
  constexpr Index kNumbers = Index{1} << 23;
  Index per_row = 1;
  Index sparse_columns = 0;
  for (const View& view : data.views()) {
    per_row += view.is_sparse() ? std::ssize(view.sparse()->values) / view.rows() : view.cols();
    sparse_columns += view.is_sparse() ? view.cols() : 0;
  }
  const Index most =
      std::clamp<Index>(std::max(kNumbers / per_row, 2 * sparse_columns), 4000, 40000);
  std::vector<Index> rows;
  for (std::size_t m = 0; m < data.view_count(); ++m) {  // so that a rare view is not passed over
    const std::vector<Index> present = data.present_rows(m);
    for (const Index at : Random(data.seed()).sample(std::ssize(present), most)) {
      rows.push_back(present[at]);
    }
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

class VariationalGfa {
 public:
  VariationalGfa(TrainingSet& data, const GfaOptions& options, Index count) {
    const std::vector<Index> rows = rows_to_fit(data);
    const bool all = std::ssize(rows) == data.rows();
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      const View& view = data.views()[m];
      views_.emplace_back(
          all ? view : view.take_rows(rows), data.preprocessor(m),
          options.likelihood == Likelihood::automatic && is_binary(data, m, std::ssize(rows)),
          count);
      observed_ += views_.back().observed();
    }
    for (Index row = 0; row < std::ssize(rows); ++row) {
      std::vector<bool> pattern;
      for (const ViewPosterior& view : views_) {
        pattern.push_back(view.rows().present(row) > 0);
      }
      patterns_[pattern].push_back(row);
    }
    start(std::ssize(rows), count, data.seed());
  }

  /// Returns minus the evidence bound per observed value, up to a constant. Then drops the spent
  /// factors if it `prunes`, and the one that is `dropped`.
  double sweep(bool prunes, std::optional<Index> dropped = {}) {
    Vector bounds(views_.size());
    parallel_for(bounds.size(),
                 [&](Index m) { bounds(m) = views_[m].update_weights(factors_, moments_[m]); });
    const double bound = bounds.sum() + factor_bound_;
    Matrix rotation = best_rotation(total_moments_, static_cast<double>(factors_.rows()), views_);
    std::vector<Matrix> terms(views_.size());
    std::vector<Matrix> precisions(views_.size());
    std::vector<Index> kept = prunes ? live_factors() : index_run(0, count());
    std::erase(kept, dropped.value_or(-1));
    rotation = rotation(Eigen::all, kept).eval();
    parallel_for(bounds.size(), [&](Index m) {
      views_[m].update_working_values(factors_);
      views_[m].map_factors(rotation);
      terms[m] = views_[m].linear_term();
      precisions[m] = views_[m].precision();
    });
    update_factors(terms, precisions);
    return -bound / observed_;
  }

  /// A factor that has taken over one column's noise is a local optimum. So if the other columns
  /// say less of some factor than its prior does, this tries without it, and returns the new loss
  /// if that is below `loss`.
  std::optional<double> drop_weakest(double loss) {
    constexpr int kSweeps = 5;
    Vector total = Vector::Zero(count());
    Vector largest = total;
    for (const ViewPosterior& view : views_) {
      const FactorView& own = view.estimate();
      const Matrix information = own.precisions.asDiagonal() * own.weights.cwiseAbs2();
      total += column_sums<double>(information);
      largest = largest.cwiseMax(information.colwise().maxCoeff().transpose());
    }
    Index weakest = 0;
    if ((total - largest).minCoeff(&weakest) > 1 || count() == 1) {
      return std::nullopt;
    }
    VariationalGfa trial = *this;
    trial.sweep(false, weakest);
    for (int step = 0; step < kSweeps; ++step) {
      if (const double found = trial.sweep(false); found < loss) {
        *this = std::move(trial);
        return found;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Index count() const { return factors_.cols(); }

  /// The factors come in falling order of the variance that they explain, summed over the views.
  [[nodiscard]] std::vector<FactorView> estimates() const {
    Vector explained = Vector::Zero(count());
    std::vector<FactorView> all;
    for (const ViewPosterior& view : views_) {
      const Matrix own = view.rows().present.asDiagonal() * factors_;
      const ScaledView& z = view.rows().z;
      const Vector along = column_sums<double>(z.back_projection(z.all_rows(), own).cwiseAbs2());
      const Vector sizes = column_sums<double>(own.cwiseAbs2()).array() + 1;
      explained += along.cwiseQuotient(sizes) / std::max(z.row_squares().sum(), 1e-300);
      all.push_back(view.estimate());
    }
    std::vector<Index> order = index_run(0, count());
    std::ranges::stable_sort(order, {}, [&](Index factor) { return -explained(factor); });
    std::vector<Matrix*> weights;
    for (FactorView& view : all) {
      view.weights = view.weights(Eigen::all, order).eval();
      weights.push_back(&view.weights);
    }
    const Vector signs = fix_signs(weights);
    for (FactorView& view : all) {
      view.uncertainty =
          signs.asDiagonal() * Matrix(view.uncertainty(order, order)) * signs.asDiagonal();
    }
    return all;
  }

 private:
  /// From the leading principal components of the views side by side.
  void start(Index rows, Index count, Index seed) {
    constexpr int kPowerSteps = 3;
    Random random(seed, 1);
    factors_ = Matrix::NullaryExpr(rows, count, [&] { return random.near_normal(); });
    for (int step = 0; step < kPowerSteps; ++step) {
      Matrix next = Matrix::Zero(rows, count);
      for (const ViewPosterior& view : views_) {
        const ScaledView& z = view.rows().z;
        next += z.project(z.back_projection(z.all_rows(), factors_)) /
                std::max(z.row_squares().sum(), 1e-300);
      }
      factors_ = std::sqrt(rows) * orthonormal_columns(std::move(next));
    }
    total_moments_ = gram(factors_);
    for (const ViewPosterior& view : views_) {
      moments_.push_back(gram(Matrix(view.rows().present.asDiagonal() * factors_)));
    }
  }

  /// A factor is spent once its weights are all uncertainty, in every view. One always stays.
  [[nodiscard]] std::vector<Index> live_factors() const {
    constexpr double kLeastSignal = 0.05;
    Vector signal = Vector::Zero(count());
    for (const ViewPosterior& view : views_) {
      if (view.features() > 0) {
        const Vector sizes = column_sums<double>(view.estimate().weights.cwiseAbs2());
        signal = signal.cwiseMax(sizes.cwiseQuotient(view.weight_moments().diagonal()));
      }
    }
    std::vector<Index> live = index_run(0, count());
    const double least = std::min(kLeastSignal, signal.maxCoeff());
    std::erase_if(live, [&](Index factor) { return signal(factor) < least; });
    return live;
  }

  /// Rows with the same views share a covariance.
  void update_factors(const std::vector<Matrix>& terms, const std::vector<Matrix>& precisions) {
    const Index count = terms.front().cols();
    Matrix linear = Matrix::Zero(factors_.rows(), count);
    for (const Matrix& term : terms) {
      linear += term;
    }
    factors_.resize(linear.rows(), count);
    total_moments_.setZero(count, count);
    moments_.assign(views_.size(), total_moments_);
    factor_bound_ = 0;
    for (const auto& [pattern, rows] : patterns_) {
      Matrix precision = Matrix::Identity(count, count);
      for (std::size_t m = 0; m < views_.size(); ++m) {
        precision += (pattern[m] ? 1 : 0) * precisions[m];
      }
      const std::optional<Matrix> lower = cholesky(std::move(precision));
      if (!lower) {
        fail("the fit did not stay finite; the data is too extreme in scale");
      }
      Matrix covariance = Matrix::Identity(count, count);
      solve_cholesky(*lower, covariance);
      const Matrix means = product(Matrix(linear(rows, Eigen::all)), covariance);
      factors_(rows, Eigen::all) = means;
      const auto size = static_cast<double>(rows.size());
      const Matrix moments = gram(means) + (size * covariance);
      total_moments_ += moments;
      for (std::size_t m = 0; m < views_.size(); ++m) {
        moments_[m] += (pattern[m] ? 1 : 0) * moments;
      }
      factor_bound_ += (((size * static_cast<double>(count)) - moments.trace()) / 2) -
                       (size * lower->diagonal().array().log().sum());
    }
  }

  std::vector<ViewPosterior> views_;
  // The rows, by the views that they have.
  std::map<std::vector<bool>, std::vector<Index>> patterns_;
  double observed_ = 0;
  Matrix factors_;               // their means
  Matrix total_moments_;         // E[f^T f]
  std::vector<Matrix> moments_;  // the same over the rows of each view
  double factor_bound_ = 0;      // minus their divergence from the prior
};

/// Each view's share of the posterior mean of a whole row; for a binary view, to first order.
std::vector<Matrix> linear_weights(TrainingSet& data, const std::vector<FactorView>& views) {
  const Index count = views.front().weights.cols();
  Matrix precision = Matrix::Identity(count, count);
  std::vector<Matrix> weights;
  for (const FactorView& view : views) {
    weights.emplace_back(view.precisions.asDiagonal() * view.weights);
    precision += product_tn(weights.back(), view.weights) + view.uncertainty;
  }
  const Matrix covariance = inverse_positive(std::move(precision));
  for (std::size_t m = 0; m < views.size(); ++m) {
    weights[m] = product(weights[m], covariance);
    if (views[m].binary) {
      const Eigen::ArrayXd scale = data.preprocessor(m).scale;
      weights[m].array().colwise() *= (scale > 0).select((kBinaryPrecision * scale).inverse(), 0);
    }
  }
  return weights;
}

Solution fit_gfa(TrainingSet& data, const GfaOptions& options) {
  Index features = 0;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    features += data.feature_count(m);
  }
  const Index count =
      Components{options.n_components,
                 std::clamp<Index>(std::min(data.rows(), features) * 2 / 3, 1, kMostFactors),
                 std::min(data.rows() - 1, features),
                 "the fewer of the columns and the rows less one"}
          .count();
  constexpr double kWeightCopies = 12;
  require_weights(data, count, kWeightCopies);
  VariationalGfa posterior(data, options, count);
  Solution solution;
  IterationCallback callback(solution.summary, "gfa", options.max_iter);
  posterior.sweep(false);  // the start has no bound
  callback.start(posterior.sweep(false));
  while (callback.running()) {
    checkpoint();
    const Index before = posterior.count();
    double loss = posterior.sweep(!options.n_components);
    const auto converged = [&] {
      return callback.change(loss) < options.tol && posterior.count() == before;
    };
    if (converged() && !options.n_components) {
      loss = posterior.drop_weakest(loss).value_or(loss);
    }
    callback(loss, converged());
  }
  solution.summary.evaluations = std::ssize(solution.summary.loss_history);
  solution.factors = posterior.estimates();
  solution.weights = linear_weights(data, solution.factors);
  return solution;
}

}  // namespace

void GfaOptions::declare(OptionTable& table) {
  add_components(table, n_components, "those of at most 40 that some view needs");
  table.add("likelihood", likelihood, {"auto", "gaussian"},
            "auto is Bernoulli's for a view of zeros and ones, and Gaussian for any other.");
  table.add("max_iter", max_iter, "The most sweeps of the updates.").at_least(1);
  table
      .add("tol", tol,
           "Stop when a sweep raises the evidence bound by less than this per observed value.")
      .at_least(0);
}

Method GfaOptions::method() {
  Method gfa = make_method(
      fit_gfa,
      {.class_name = "GFA",
       .summary =
           "Group factor analysis, as in MOFA: shared and private factors of views with holes.",
       .yardstick = true,
       .source = "Klami, Virtanen, Leppäaho and Kaski 2015; Argelaguet et al. 2018 for noise per "
                 "column and binary views"});
  gfa.nested = false;
  // The columns of a view share a prior, which suits them best in like units.
  gfa.adjust = [](const Settings& /*settings*/, CommonOptions& common) {
    common.scale = common.scale == Scale::automatic ? Scale::feature : common.scale;
  };
  return gfa;
}

}  // namespace viewfold
