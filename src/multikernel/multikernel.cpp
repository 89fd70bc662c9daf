// The kernel, the views' weights and the ridge are chosen on a sample of the rows. If there are
// more rows, the fit and its calibration then use all of them.
#include "viewfold/methods/multikernel.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/dense.hpp"
#include "heads/held_out.hpp"
#include "linalg/products.hpp"
#include "multikernel/large_ridge.hpp"
#include "multikernel/problems.hpp"
#include "training/estimates.hpp"
#include "training/subspace.hpp"

namespace viewfold {
namespace {

constexpr Index kSampledRows = 1000;
constexpr Index kLeftOutRows = 600;
constexpr double kClearGain = 1e-4;  // of the loss; less is a tie

struct RidgeChoice {
  double ridge = 0;
  RidgeFit fit;
  RidgeOutputs::Judged judged;
};

struct KernelChoice {
  double bandwidth = 0;  // 0 for the linear kernel
  KernelSum sum;
  RidgeProblem problem;
  RidgeChoice best;
};

bool improves(const RidgeChoice& next, const RidgeChoice& best) {
  return next.judged.loss < (1 - kClearGain) * best.judged.loss;
}

class KernelRidge {
 public:
  KernelRidge(TrainingSet& data, const MultiKernelOptions& options)
      : data_(data),
        options_(options),
        groups_(data.supervision.groups),
        outputs_(data, options.loss),
        sample_(choose_sample()) {
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      // Known now, so that the refusal does not wait for the choice of a kernel.
      if (is_large(data.views()[m]) && !options.random_features) {
        require_regression(outputs_.count(), data.views()[m].cols(), data.rows());
      }
      linear_maps_.push_back({data.view(m)});
      draws_.push_back(options.kernel == RidgeKernel::linear ? Matrix() : draw_frequencies(m));
    }
    parallel_for(std::ssize(draws_), [&](Index m) {
      if (draws_[m].size() == 0) {
        linear_maps_[m].keep_kernel(sample_);
      }
    });
  }

  Solution solve() {
    KernelChoice choice = choose_kernel();
    const bool whole = std::ssize(sample_) == data_.rows();
    RidgeChoice best = at_ridge(choice, choice.best.ridge, sample_, true);
    std::vector<Index> rows = sample_;
    Vector feature_means;
    if (!whole) {
      std::vector<Index> left_out = sample_rows(data_.rows(), groups_, kLeftOutRows);
      left_out.resize(std::ssize(left_out) > kMostHeldOut ? 0 : left_out.size());
      rows = all_but(left_out, data_.rows());
      rows.insert(rows.begin(), left_out.begin(), left_out.end());
      RidgeFit fit = fit_all(choice, best.ridge, rows, left_out, feature_means);
      if (left_out.empty()) {  // the groups are too large to leave out, so the sample's head serves
        best.fit = std::move(fit);
      } else {
        best = judged(choice, best.ridge, std::move(fit), rows);
      }
    }
    return solution_of(choice, std::move(best), rows, feature_means);
  }

 private:
  [[nodiscard]] bool has_large_view() const {
    return std::ranges::any_of(data_.views(), [](const View& view) { return is_large(view); });
  }

  /// By whichever route suits the shape. `rows` are all of them, with `left_out` first.
  RidgeFit fit_all(KernelChoice& choice, double ridge, const std::vector<Index>& rows,
                   const std::vector<Index>& left_out, Vector& feature_means) const {
    if (needs_large_ridge(choice.sum)) {
      choice.problem = {.dual = false};
      return solve_large_ridge(choice.sum, outputs_, ridge, left_out, suits_float32(data_),
                               feature_means);
    }
    Index width = 0;
    for (const FeatureMap& map : choice.sum.maps) {
      width += map.width();
    }
    choice.problem = width < data_.rows()
                         ? primal_problem(choice.sum, outputs_, left_out, groups_, feature_means)
                         : dual_problem(choice.sum, outputs_, rows, std::ssize(left_out), groups_);
    return solved(choice.problem, ridge, !left_out.empty() && data_.view_count() > 1);
  }

  /// Rows of one group lie together. Large groups are thinned, so that several take part.
  [[nodiscard]] std::vector<Index> choose_sample() const {
    std::vector<Index> rows = sample_rows(data_.rows(), groups_, kSampledRows);
    if (std::ssize(rows) > kSampledRows + (kSampledRows / 10)) {
      rows = sample_rows(data_.rows(), {}, kSampledRows);
      std::ranges::stable_sort(rows, {}, [&](Index row) { return groups_.codes[row]; });
    }
    return rows;
  }

  /// Of unit variance. Wide views get fewer, and none if so few would not make a kernel.
  [[nodiscard]] Matrix draw_frequencies(std::size_t m) const {
    constexpr Index kMostNumbers = Index{1} << 21;
    constexpr Index kLeastFeatures = 1024;
    constexpr Index kManyRows = 20000;
    const Index cols = data_.feature_count(m);
    const Index in_all = data_.rows() > kManyRows ? 4096 : 8192;
    const Index shared = data_.rows() > kSampledRows ? in_all / std::ssize(data_.views()) : 4096;
    // Beside a large view, the features of all the rows are held.
    const Index usual =
        has_large_view() ? kLeastFeatures : std::clamp<Index>(shared, kLeastFeatures, 4096);
    const Index affordable = 2 * kMostNumbers / data_.views()[m].cols();
    const bool stands_in = data_.views()[m].stand_in.kind != StandIn::Kind::none;
    if (!options_.random_features && (affordable < kLeastFeatures || stands_in)) {
      return {};
    }
    const Index count = options_.random_features.value_or(std::min(usual, affordable)) / 2;
    require_memory(
        3 * 8 * static_cast<double>(data_.views()[m].cols()) * static_cast<double>(count),
        fmt::format("{} random features of {} columns", 2 * count, cols));
    Random random(data_.seed(), static_cast<Index>(m) + 1);
    Matrix draws = Matrix::Zero(data_.views()[m].cols(), count);
    for (Index col = 0; col < draws.rows(); ++col) {
      if (data_.view(m).scale()(col) > 0) {
        std::generate_n(draws.row(col).data(), count, [&] { return random.near_normal(); });
      }
    }
    return draws;
  }

  [[nodiscard]] KernelChoice try_kernel(double bandwidth, double first_ridge) const {
    KernelChoice choice{.bandwidth = bandwidth, .sum = {.presence = data_.presence()}};
    for (std::size_t m = 0; m < data_.view_count(); ++m) {
      choice.sum.maps.push_back(linear_maps_[m]);
      if (bandwidth > 0) {
        choice.sum.maps[m].frequencies =
            draws_[m] * std::sqrt(2 / (bandwidth * data_.mean_squared_distance(m)));
      }
    }
    const Index left_out = left_out_of_sample();
    choice.problem = dual_problem(choice.sum, outputs_, sample_, left_out, groups_);
    choice.best = best_ridge(choice, first_ridge);
    return choice;
  }

  /// Whole groups from the start of the sample.
  [[nodiscard]] Index left_out_of_sample() const {
    Index count = 0;
    for (const std::vector<Index>& unit : units_of(sample_, groups_)) {
      count += count < kLeftOutRows ? std::ssize(unit) : 0;
    }
    return count;
  }

  /// The Gaussian kernel's bandwidth is halved for as long as that helps.
  [[nodiscard]] KernelChoice choose_kernel() const {
    constexpr double kFirstRidge = 0.1;
    constexpr Index kRowsToChoose = 300;  // fewer would choose by their noise
    constexpr double kLeastBandwidth = 1.0 / 64;
    if (std::ranges::all_of(draws_, [](const Matrix& draws) { return draws.size() == 0; })) {
      return try_kernel(0, kFirstRidge);
    }
    KernelChoice best = try_kernel(options_.bandwidth.value_or(1), kFirstRidge);
    while (!options_.bandwidth && data_.rows() >= kRowsToChoose &&
           best.bandwidth > kLeastBandwidth) {
      KernelChoice next = try_kernel(best.bandwidth / 2, best.best.ridge);
      if (!improves(next.best, best.best)) {
        break;
      }
      best = std::move(next);
    }
    if (options_.kernel == RidgeKernel::gaussian) {
      return best;
    }
    KernelChoice linear = try_kernel(0, kFirstRidge);
    return improves(best.best, linear.best) ? std::move(best) : std::move(linear);
  }

  static RidgeFit solved(const RidgeProblem& problem, double ridge, bool per_view) {
    std::optional<RidgeFit> fit = solve_ridge(problem, ridge, per_view);
    if (!fit) {
      fail("a ridge of {} is too small for this kernel; raise it or leave it at auto", ridge);
    }
    return std::move(*fit);
  }

  /// `rows` are those of the problem, the left-out ones first.
  [[nodiscard]] RidgeChoice at_ridge(const KernelChoice& kernel, double ridge,
                                     const std::vector<Index>& rows, bool per_view) const {
    return judged(kernel, ridge, solved(kernel.problem, ridge, per_view && data_.view_count() > 1),
                  rows);
  }

  [[nodiscard]] RidgeChoice judged(const KernelChoice& kernel, double ridge, RidgeFit fit,
                                   const std::vector<Index>& rows) const {
    RidgeChoice choice{ridge, std::move(fit)};
    const std::vector<Index> left_out(rows.begin(),
                                      rows.begin() + choice.fit.held_out.front().rows());
    // A view's own head sees its part without the row's factor.
    for (Index part = 1; part < std::ssize(choice.fit.held_out); ++part) {
      const Eigen::ArrayXd factors = kernel.sum.row_factors(part - 1, left_out);
      choice.fit.held_out[part].array().colwise() /= (factors > 0).select(factors, std::nan(""));
    }
    choice.judged = outputs_.judge(choice.fit.held_out, left_out, rows);
    return choice;
  }

  /// Walks downhill from `first`, on the sample.
  [[nodiscard]] RidgeChoice best_ridge(const KernelChoice& kernel, double first) const {
    constexpr double kMost = 1e3;
    // Rounding in a kernel grows with its rows, and this ridge is to serve for all of them.
    // A sample of a large view has so few rows a column that it asks for too little.
    const double least =
        std::max(has_large_view() ? 0.1 : 1e-3, 1e-6 * static_cast<double>(data_.rows()));
    first = options_.ridge.value_or(std::max(first, least));
    RidgeChoice best = at_ridge(kernel, first, sample_, false);
    for (const double step : {4.0, 0.25}) {
      const bool moved = best.ridge != first;
      while (!options_.ridge && !moved && best.ridge * step >= least &&
             best.ridge * step <= kMost) {
        RidgeChoice next = at_ridge(kernel, best.ridge * step, sample_, false);
        if (!improves(next, best)) {
          break;
        }
        best = std::move(next);
      }
    }
    return best;
  }

  [[nodiscard]] Solution solution_of(const KernelChoice& choice, RidgeChoice best,
                                     const std::vector<Index>& rows,
                                     const Vector& feature_means) const {
    const auto [first, count] = best.judged.columns;
    const Matrix coefficients = best.fit.coefficients.middleCols(first, count);
    Solution solution{.head = std::move(best.judged.head),
                      .held_out = std::move(best.judged.held_out)};
    solution.head.fused.bias.setZero(count);
    Index unknown = 0;
    for (Index m = 0; m < std::ssize(choice.sum.maps); ++m) {
      const FeatureMap& map = choice.sum.maps[m];
      const double factor = choice.sum.factors(m);
      Matrix weights;
      Vector bias;
      if (choice.problem.dual) {
        // A dual solution weighs the rows; a last column of their shares gives the features' means.
        const Vector roots = outputs_.roots()(rows);
        const Vector factors = choice.sum.row_factors(m, rows);
        const Vector shares = centring_shares(roots, factors);
        Matrix scores(data_.rows(), count + 1);
        for (Index at = 0; at < scores.rows(); ++at) {
          scores.row(rows[at]) << roots(at) * factors(at) * coefficients.row(at), shares(at);
        }
        const Matrix both = map.back_projection(scores);
        weights =
            factor * (both.leftCols(count) -
                      both.col(count).lazyProduct(column_sums<double>(scores.leftCols(count))));
        bias = -product_tn(weights, both.rightCols(1));
      } else {
        const auto own = coefficients.middleRows(unknown, map.width());
        weights = std::sqrt(factor) * own;
        bias = -product_tn(own, Matrix(feature_means.segment(unknown, map.width())));
        unknown += map.width();
      }
      solution.head.fused.bias += bias;
      if (!solution.head.views.empty()) {
        solution.head.views[m].bias = bias;
      }
      solution.weights.push_back(std::move(weights));
      solution.frequencies.push_back(map.frequencies);
    }
    solution.summary.view_weights = choice.sum.shares;
    if (choice.sum.presence.size() > 0 && !solution.head.views.empty()) {
      solution.head.shares = choice.sum.shares;
    }
    solution.summary.chosen = {{"kernel", choice.bandwidth > 0 ? "gaussian" : "linear"},
                               {"ridge", best.ridge}};
    if (choice.bandwidth > 0) {
      solution.summary.chosen["bandwidth"] = choice.bandwidth;
    }
    return solution;
  }

  TrainingSet& data_;
  MultiKernelOptions options_;
  const Labels& groups_;
  RidgeOutputs outputs_;
  std::vector<Index> sample_;
  std::vector<Matrix> draws_;  // per view; empty for one that stays linear
  std::vector<FeatureMap> linear_maps_;
};

Solution fit_multikernel(TrainingSet& data, const MultiKernelOptions& options) {
  return KernelRidge(data, options).solve();
}

}  // namespace

void MultiKernelOptions::declare(OptionTable& table) {
  table.add("kernel", kernel, {"auto", "linear", "gaussian"},
            "The kernel of every view; auto takes the one that predicts left-out rows better. A "
            "view of over 4,096 columns stays linear unless random_features is set.");
  table
      .add("bandwidth", bandwidth,
           "The Gaussian kernel is exp(-squared distance / t), where t is this times the view's "
           "mean squared distance. auto is 1, halved while that helps if there are 300 rows.")
      .above(0);
  table
      .add("ridge", ridge,
           "Added to the diagonal of the kernel, whose own mean is 1. auto is what predicts "
           "left-out rows best.")
      .above(0);
  table
      .add("random_features", random_features,
           "Random Fourier features of each view. auto is 4,096, or down to 1,024 for many views "
           "of many rows, or for a view of over 1,024 columns.")
      .at_least(2);
  table.add("loss", loss, {"absolute", "squared"},
            "The error to make small where the labels are numbers.");
}

Method MultiKernelOptions::method() {
  Method method = make_method(
      fit_multikernel,
      {.class_name = "MultiKernel",
       .summary = "Predicts by ridge regression on a weighted sum of the views' kernels.",
       .needs_labels = true,
       .yardstick = true,
       .predicts_numbers = true,
       .source = "Rahimi and Recht 2007 for the features; Cortes, Mohri and Rostamizadeh 2012 for "
                 "the views' weights"});
  method.self_trains = true;
  method.adjust = [](const Settings& /*settings*/, CommonOptions& common) {
    common.fusion = Fusion::sum;
  };
  return method;
}

}  // namespace viewfold
