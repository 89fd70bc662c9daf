#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "evaluate/scoring.hpp"
#include "evaluate/statistics.hpp"
#include "fit/checks.hpp"
#include "interpret/resampling.hpp"
#include "interpret/tails.hpp"
#include "model/match.hpp"
#include "viewfold/interpret.hpp"

namespace viewfold {
namespace {

constexpr Index kLeastResamples = 20;
constexpr Index kMostResamples = 1'000'000;

/// The share of the resamples beyond each end. Plain percentiles are too narrow for few units, as
/// a normal interval is beside Student's, so they are moved out by as much (Hesterberg 2015).
double tail_share(double level, Index units, Index strata) {
  const Index freedom = units - strata;
  double low = 0;
  double high = 1000;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (two_sided_p(middle, freedom) > 1 - level ? low : high) = middle;
  }
  const double widening = std::sqrt(static_cast<double>(units) / static_cast<double>(freedom));
  return std::erfc(widening * low / std::numbers::sqrt2) / 2;
}

Intervals without_ends(Matrix estimate) {
  const Matrix unknown = Matrix::Constant(estimate.rows(), estimate.cols(), std::nan(""));
  return {.estimate = std::move(estimate), .lower = unknown, .upper = unknown};
}

/// What the resamples say of one view.
class ViewTally {
 public:
  ViewTally(const Matrix& weights, Index resamples, double share)
      : weights_(weights.cols(), Tails(weights.rows(), resamples, share)),
        loadings_(weights_),
        counts_(Matrix::Zero(weights.rows(), weights.cols())),
        any_counts_(Vector::Zero(weights.rows())) {}

  void add(const AlignedFit& fit, std::size_t m) {
    for (Index k = 0; k < counts_.cols(); ++k) {
      if (fit.has[k]) {
        weights_[k].add(fit.weights[m].col(k));
        loadings_[k].add(fit.loadings[m].col(k));
      }
    }
    const Matrix selected = (fit.weights[m].array() != 0).cast<double>();
    counts_ += selected;
    any_counts_ += selected.rowwise().maxCoeff();
  }

  [[nodiscard]] ViewBootstrap result(const AlignedFit& whole, std::size_t m, Index fitted) const {
    ViewBootstrap found{.weights = without_ends(whole.weights[m]),
                        .loadings = without_ends(whole.loadings[m]),
                        .frequency = counts_ / static_cast<double>(fitted),
                        .any_frequency = any_counts_ / static_cast<double>(fitted)};
    const auto fill = [&](Intervals& intervals, const Tails& tails, Index k) {
      if (2 * tails.length() >= fitted) {
        const auto [lower, upper] = tails.ends();
        intervals.lower.col(k) = lower;
        intervals.upper.col(k) = upper;
      }
    };
    for (Index k = 0; k < counts_.cols(); ++k) {
      fill(found.weights, weights_[k], k);
      fill(found.loadings, loadings_[k], k);
    }
    return found;
  }

 private:
  std::vector<Tails> weights_;  // per component
  std::vector<Tails> loadings_;
  Matrix counts_;
  Vector any_counts_;
};

double fisher_z(double correlation) {
  constexpr double kBelowOne = 1 - 1e-15;
  return std::atanh(std::clamp(correlation, -kBelowOne, kBelowOne));
}

/// The spread comes from Fisher's z on the left-out rows. A mean over a random share f of the rows
/// varies (1 - f) / f times as much as the mean over all does between data sets, so it is drawn in
/// by the root of that.
///
/// The error in a fit's weights costs it some d on new rows, and gains it d on its own. A resample
/// has twice that error, so the true correlation lies two thirds of the way from the left-out
/// figure to the training one. The upper end is counted from there. The lower is not, since on
/// noise the argument fails and the training figure is all error.
Intervals left_out_correlations(const std::vector<AlignedFit>& fits, const Vector& training,
                                double share) {
  const Index components = training.size();
  Intervals found = without_ends(Matrix::Constant(1, components, std::nan("")));
  for (Index k = 0; k < components; ++k) {
    Tails tails(1, std::ssize(fits), share);
    double mean = 0;
    double left_out = 0;
    for (const AlignedFit& fit : fits) {
      if (fit.has[k] && fit.correlations.size() > 0 && !std::isnan(fit.correlations(k))) {
        const double z = fisher_z(fit.correlations(k));
        tails.add(Vector::Constant(1, z));
        mean += (z - mean) / static_cast<double>(tails.length());
        left_out += (fit.left_out - left_out) / static_cast<double>(tails.length());
      }
    }
    if (2 * tails.length() >= std::ssize(fits)) {
      const double narrowing = std::sqrt(left_out / (1 - left_out));
      const auto [lower, upper] = tails.ends();
      found.estimate(0, k) = std::tanh(mean);
      found.lower(0, k) = std::tanh(std::lerp(mean, lower(0), narrowing));
      const double pessimism = std::max(0.0, 2 * (fisher_z(training(k)) - mean) / 3);
      found.upper(0, k) = std::tanh(std::lerp(mean, upper(0), narrowing) + pessimism);
    }
  }
  return found;
}

/// Returns the number of components to follow.
Index check_bootstrap(const Model& model, const BootstrapOptions& options) {
  if (options.resamples < kLeastResamples || options.resamples > kMostResamples) {
    fail("the number of resamples must be from {} to {}, not {}", kLeastResamples, kMostResamples,
         options.resamples);
  }
  if (std::isnan(options.level) || options.level <= 0 || options.level >= 1) {
    fail("level must lie between 0 and 1, such as 0.95, not {}", options.level);
  }
  for (const ViewModel& view : model.views) {
    if (!view.is_linear() || view.weights.size() == 0) {
      fail(
          "this {} model has no weights on the views' columns; bootstrap needs a linear projection",
          model.method);
    }
  }
  const Index width = model.views.front().component_count();
  const Index components = options.n_components.value_or(width);
  if (components < 1 || components > width) {
    fail("n_components is {}, but the model has {}", components, width);
  }
  return components;
}

void check_time(std::chrono::duration<double> one_fit, const BootstrapOptions& options) {
  const double seconds = one_fit.count() * static_cast<double>(options.resamples);
  if (options.max_seconds && seconds > *options.max_seconds) {
    fail("{} resamples would take about {:.0f} seconds", options.resamples, seconds);
  }
}

Dataset resampled_data(const Model& model, const Dataset& given) {
  constexpr Index kLeastUnits = 5;
  Dataset data = given;
  data.views =
      match_every_column(model, with_covariates(given.views, given.covariates), "bootstrap");
  check_shapes(data);
  data = usable_rows(data);
  if (const Index units = data.groups.empty() ? data.rows() : data.groups.class_count();
      units < kLeastUnits) {
    fail("bootstrap needs at least {} {}, but there are {}", kLeastUnits,
         data.groups.empty() ? "rows" : "groups", units);
  }
  return data;
}

}  // namespace

Bootstrap bootstrap(const Model& model, const Dataset& data, const BootstrapOptions& options,
                    const Control& control) {
  const RunScope scope(control);
  const Index components = check_bootstrap(model, options);
  const Resampler resampler(model, resampled_data(model, data), components);
  const double share = tail_share(options.level, resampler.unit_count(), resampler.stratum_count());
  Index numbers = 0;
  for (const ViewModel& view : model.views) {
    numbers += view.feature_count() * components;
  }
  // Fits are made a batch at a time and added in their order, whatever the threads.
  const bool at_once = is_small(data);
  const Index batch = at_once ? 2 * fold_parts(numbers) : 1;
  require_memory(16 * static_cast<double>(numbers) *
                     static_cast<double>((2 * Tails::depth(options.resamples, share)) + batch + 4),
                 fmt::format("intervals on {} weights", numbers), "lower n_components");
  Stage stage("resamples", options.resamples);
  const auto start = std::chrono::steady_clock::now();
  const AlignedFit whole = resampler.whole();
  check_time(std::chrono::steady_clock::now() - start, options);
  std::vector<ViewTally> tallies;
  for (const Matrix& weights : whole.weights) {
    tallies.emplace_back(weights, options.resamples, share);
  }
  std::vector<AlignedFit> fitted;  // without their weights
  std::string refusal;
  for (Index first = 0; first < options.resamples; first += batch) {
    std::vector<AlignedFit> fits(std::min(batch, options.resamples - first));
    std::vector<std::string> refusals(fits.size());
    for_each_index(std::ssize(fits), at_once, [&](Index at) {
      try {
        fits[at] = resampler.resample(options.seed, first + at);
      } catch (const InputError& error) {
        refusals[at] = error.what();
      }
      stage.advance();
    });
    for (std::size_t at = 0; at < fits.size(); ++at) {
      if (fits[at].weights.empty()) {
        refusal = refusals[at];
        continue;
      }
      parallel_for(std::ssize(tallies), [&](Index m) { tallies[m].add(fits[at], m); });
      fits[at].weights = fits[at].loadings = {};
      fitted.push_back(std::move(fits[at]));
    }
  }
  Bootstrap found{.resamples = std::ssize(fitted), .level = options.level};
  if (2 * found.resamples < options.resamples) {
    fail("only {} of {} resamples could be fitted: {}", found.resamples, options.resamples,
         refusal);
  }
  for (std::size_t m = 0; m < tallies.size(); ++m) {
    found.views.push_back(tallies[m].result(whole, m, found.resamples));
  }
  if (whole.correlations.size() > 0) {
    found.correlations = left_out_correlations(fitted, whole.correlations, share);
  }
  return found;
}

}  // namespace viewfold
