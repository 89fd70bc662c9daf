#include "multikernel/large_ridge.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "data/column_stats.hpp"
#include "data/moments.hpp"
#include "linalg/conjugate_gradients.hpp"
#include "linalg/factor.hpp"
#include "linalg/large.hpp"
#include "training/estimates.hpp"
#include "training/subspace.hpp"

namespace viewfold {
namespace {

/// Random features are formed once, since every step reads them twice.
ScaledView held_features(const FeatureMap& map) {
  if (map.frequencies.size() == 0) {
    return map.view;
  }
  require_memory(4 * static_cast<double>(map.view.rows() * map.width()),
                 fmt::format("{} random features of {} rows", map.width(), map.view.rows()),
                 "lower random_features, or set kernel=linear");
  MatrixF features(map.view.rows(), map.width());
  map.load<float>(map.view.all_rows(), features);
  return ScaledView(View(std::move(features)));
}

/// One view's columns F of the design matrix: its features, centred, scaled and weighted by row.
class DesignBlock {
 public:
  DesignBlock(const KernelSum& sum, Index m, double ridge, bool single)
      : features_({held_features(sum.maps[m])}, single),
        row_factors_(sum.row_factors(m, Range{0, features_.rows()})),
        factor_(std::sqrt(sum.factors(m))) {
    const ScaledView& view = features_.views().front();
    const Vector scales = factor_ * view.scale();
    if (view.sparse() == nullptr && view.cols() <= kLargestExact) {
      Matrix system = Moments::of({view.source()}).gram(scales);
      system.diagonal().array() += ridge;
      lower_ = cholesky(std::move(system));
    }
    if (!lower_) {
      inverse_diagonal_ =
          1 / (ColumnStats::of(view.source()).squares.array() * scales.array().square() + ridge);
    }
  }

  void weigh_rows(const Vector& roots) {
    shares_ = centring_shares(roots, row_factors_);
    row_scales_ = roots.cwiseProduct(row_factors_);
  }

  /// F weights, without the rows' weights.
  [[nodiscard]] Matrix predict(ConstBlock weights) const {
    return row_factors_.asDiagonal() * centred_scores(weights);
  }

  /// F weights
  [[nodiscard]] Matrix project(ConstBlock weights) const {
    return row_scales_.asDiagonal() * centred_scores(weights);
  }

  /// F^T scores
  [[nodiscard]] Matrix back_project(const Matrix& scores) const {
    Matrix own = (factor_ * row_scales_).asDiagonal() * scores;
    own -= shares_.lazyProduct(column_sums<double>(own));
    return features_.back_project(own);
  }

  [[nodiscard]] Vector means() const { return factor_ * features_.back_project(Matrix(shares_)); }

  /// Exact within a narrow view whose rows weigh the same, and otherwise Jacobi's.
  void precondition(Block residuals) const {
    if (lower_) {
      solve_cholesky(*lower_, residuals);
    } else {
      residuals.array().colwise() *= inverse_diagonal_.array();
    }
  }

 private:
  [[nodiscard]] Matrix centred_scores(ConstBlock weights) const {
    Matrix scores = features_.project(weights);
    const Eigen::RowVectorXd means = product_tn(Matrix(shares_), scores);
    scores = factor_ * (scores.rowwise() - means);
    return scores;
  }

  Concatenation features_;
  Vector row_factors_;
  double factor_;
  std::optional<Matrix> lower_;
  Vector inverse_diagonal_;
  Vector shares_;
  Vector row_scales_;
};

class LargeRidge {
 public:
  LargeRidge(const KernelSum& sum, double ridge, bool single) : ridge_(ridge) {
    std::vector<Index> widths;
    for (Index m = 0; m < std::ssize(sum.maps); ++m) {
      blocks_.emplace_back(sum, m, ridge, single);
      widths.push_back(sum.maps[m].width());
    }
    columns_ = side_by_side(widths);
  }

  /// `targets` are scaled by their rows' weights, or by any factor where `roots` is 0.
  Matrix solve(const Vector& roots, const Matrix& targets, Matrix start) {
    constexpr double kTolerance = 0.02;  // held-out accuracy no longer moves below it
    for (DesignBlock& block : blocks_) {
      block.weigh_rows(roots);
    }
    return conjugate_gradients(
        {.apply = [&](ConstBlock weights) { return normal_product(weights); },
         .precondition = [&](ConstBlock residuals) { return preconditioned(residuals); },
         .right = back_project(targets)},
        kTolerance, std::move(start));
  }

  /// As RidgeFit::held_out.
  [[nodiscard]] std::vector<Matrix> predict(ConstBlock weights,
                                            const std::vector<Index>& rows) const {
    std::vector<Matrix> parts{Matrix::Zero(std::ssize(rows), weights.cols())};
    for (std::size_t m = 0; m < blocks_.size(); ++m) {
      parts.emplace_back(blocks_[m].predict(own(weights, m))(rows, Eigen::all));
      parts.front() += parts.back();
    }
    parts.resize(blocks_.size() > 1 ? parts.size() : 1);
    return parts;
  }

  [[nodiscard]] Vector means() const {
    Vector all(columns_.back().end());
    for (std::size_t m = 0; m < blocks_.size(); ++m) {
      all.segment(columns_[m].first, columns_[m].count) = blocks_[m].means();
    }
    return all;
  }

 private:
  [[nodiscard]] ConstBlock own(const ConstBlock& weights, std::size_t m) const {
    return weights.middleRows(columns_[m].first, columns_[m].count);
  }

  [[nodiscard]] Matrix back_project(const Matrix& scores) const {
    Matrix weights = large_matrix(columns_.back().end(), scores.cols());
    parallel_for(std::ssize(blocks_), [&](Index m) {
      weights.middleRows(columns_[m].first, columns_[m].count) = blocks_[m].back_project(scores);
    });
    return weights;
  }

  [[nodiscard]] Matrix normal_product(const ConstBlock& weights) const {
    std::vector<Matrix> scores(blocks_.size());
    parallel_for(std::ssize(blocks_),
                 [&](Index m) { scores[m] = blocks_[m].project(own(weights, m)); });
    for (std::size_t m = 1; m < scores.size(); ++m) {
      scores.front() += scores[m];
    }
    Matrix image = back_project(scores.front());
    image += ridge_ * weights;
    return image;
  }

  [[nodiscard]] Matrix preconditioned(const ConstBlock& residuals) const {
    Matrix result = evaluated(residuals);
    parallel_for(std::ssize(blocks_), [&](Index m) {
      blocks_[m].precondition(result.middleRows(columns_[m].first, columns_[m].count));
    });
    return result;
  }

  double ridge_;
  std::vector<DesignBlock> blocks_;
  std::vector<Range> columns_;
};

}  // namespace

bool needs_large_ridge(const KernelSum& sum) {
  return std::ranges::any_of(sum.maps, [](const FeatureMap& map) {
    return map.frequencies.size() == 0 && is_large(map.view.source());
  });
}

RidgeFit solve_large_ridge(const KernelSum& sum, const RidgeOutputs& outputs, double ridge,
                           const std::vector<Index>& left_out, bool single, Vector& feature_means) {
  const Index rows = outputs.roots().size();
  Index width = 0;
  for (const FeatureMap& map : sum.maps) {
    width += map.width();
  }
  require_regression(outputs.count(), width, rows * std::ssize(sum.maps));
  LargeRidge problem(sum, ridge, single);
  const Matrix targets = outputs.of(Range{0, rows}, false);
  RidgeFit fit;
  if (!left_out.empty()) {
    Vector roots = outputs.roots();
    roots(left_out).setZero();
    fit.coefficients = problem.solve(roots, targets, {});
    fit.held_out = problem.predict(fit.coefficients, left_out);
  }
  fit.coefficients = problem.solve(outputs.roots(), targets, std::move(fit.coefficients));
  feature_means = problem.means();
  return fit;
}

}  // namespace viewfold
