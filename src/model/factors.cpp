// With T a view's noise precisions, a row's factors have the posterior precision
// I + sum over its views of (W^T T W + uncertainty), less the terms of its missing columns. A
// binary view enters through a quadratic bound, which is moved to the estimate until that stays
// put.
#include "model/factors.hpp"

#include <cmath>
#include <map>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/holes.hpp"
#include "data/preprocess.hpp"
#include "linalg/factor.hpp"
#include "model/row_block.hpp"

namespace viewfold {
namespace {

/// What is the same for every row.
struct Evidence {
  explicit Evidence(const ViewModel& own)
      : view(&own),
        weighted(own.factors.precisions.asDiagonal() * own.factors.weights),
        precision(product_tn(weighted, own.factors.weights) + own.factors.uncertainty),
        shift(product_tn(Matrix(own.factors.intercepts), weighted)) {}

  const ViewModel* view;
  Matrix weighted;  // T W
  Matrix precision;
  Matrix shift;  // of the intercepts
};

class BlockPosterior {
 public:
  BlockPosterior(const std::vector<Evidence>& views, const Views& rows) : views_(views) {
    for (std::size_t m = 0; m < views.size(); ++m) {
      const ViewModel& view = *views[m].view;
      rows_.emplace_back(after_step(view.preprocessor, rows[m]), view.preprocessor,
                         view.factors.binary);
    }
    std::map<std::vector<double>, std::size_t> patterns;
    for (Index row = 0; row < rows.front().rows(); ++row) {
      std::vector<double> pattern;
      for (const ObservedRows& own : rows_) {
        const bool whole = own.holes.starts[row] == own.holes.starts[row + 1];
        pattern.push_back(whole ? own.present(row) : static_cast<double>(-1 - row));
      }
      const auto [found, fresh] = patterns.emplace(std::move(pattern), covariances_.size());
      if (fresh) {
        covariances_.push_back(covariance(row));
      }
      covariance_of_.push_back(found->second);
    }
  }

  [[nodiscard]] Matrix means() const {
    constexpr int kBinarySteps = 40;
    Matrix linear = Matrix::Zero(std::ssize(covariance_of_), views_.front().weighted.cols());
    bool binary = false;
    for (std::size_t m = 0; m < rows_.size(); ++m) {
      binary = binary || rows_[m].given.size() > 0;
      if (rows_[m].given.size() == 0) {
        linear += gaussian_term(m);
      }
    }
    Matrix factors = solved(linear);
    for (int step = 0; binary && step < kBinarySteps; ++step) {
      Matrix total = linear;
      for (std::size_t m = 0; m < rows_.size(); ++m) {
        if (rows_[m].given.size() > 0) {
          total += binary_term(m, factors);
        }
      }
      factors = solved(total);
    }
    return factors;
  }

 private:
  [[nodiscard]] Matrix covariance(Index row) const {
    Matrix precision =
        Matrix::Identity(views_.front().precision.rows(), views_.front().precision.cols());
    for (std::size_t m = 0; m < rows_.size(); ++m) {
      const FactorView& own = views_[m].view->factors;
      const simd::SparseRow holes = sparse_row(rows_[m].holes, row);
      precision += rows_[m].present(row) * views_[m].precision;
      if (holes.count > 0) {
        Matrix lacking(holes.count, own.weights.cols());
        for (Index at = 0; at < holes.count; ++at) {
          lacking.row(at) =
              std::sqrt(own.precisions(holes.columns[at])) * own.weights.row(holes.columns[at]);
        }
        precision -= gram(lacking) + (static_cast<double>(holes.count) /
                                      static_cast<double>(own.weights.rows()) * own.uncertainty);
      }
    }
    return inverse_positive(std::move(precision));
  }

  [[nodiscard]] Matrix solved(const Matrix& linear) const {
    if (covariances_.size() == 1) {
      return product(linear, covariances_.front());
    }
    Matrix factors(linear.rows(), linear.cols());
    for (Index row = 0; row < linear.rows(); ++row) {
      factors.row(row) = symmetric_times(covariances_[covariance_of_[row]], linear.row(row));
    }
    return factors;
  }

  /// (z - intercepts) T W over each row's values.
  [[nodiscard]] Matrix gaussian_term(std::size_t m) const {
    SparseMatrix intercepts = rows_[m].holes;
    for (std::size_t at = 0; at < intercepts.values.size(); ++at) {
      intercepts.values[at] = views_[m].view->factors.intercepts(intercepts.columns[at]);
    }
    Matrix term = rows_[m].z.project(views_[m].weighted) + product(intercepts, views_[m].weighted);
    term.rowwise() -= views_[m].shift.row(0);
    return rows_[m].present.asDiagonal() * term;
  }

  /// The same for the values that the bound at `factors` puts in place of the zeros and ones.
  [[nodiscard]] Matrix binary_term(std::size_t m, const Matrix& factors) const {
    const FactorView& own = views_[m].view->factors;
    const Matrix& given = rows_[m].given;
    const Matrix odds = predictors(own, factors);
    Matrix values = odds + ((given.array() - odds.array().logistic()) / kBinaryPrecision).matrix();
    values.rowwise() -= own.intercepts.transpose();
    values = given.array().isNaN().select(0, values);
    return product(values, views_[m].weighted);
  }

  const std::vector<Evidence>& views_;
  std::vector<ObservedRows> rows_;
  std::vector<Matrix> covariances_;
  std::vector<std::size_t> covariance_of_;  // per row
};

}  // namespace

ObservedRows::ObservedRows(const View& stepped, const Preprocessor& preprocessor, bool binary)
    : present(Vector::Ones(stepped.rows())),
      holes{.cols = stepped.cols()},
      given(binary ? stepped.to_dense() : Matrix()) {
  const Holes found = Holes::of(stepped, stepped.name);
  z = {found.missing.any() ? filled(stepped, preprocessor.mean) : stepped, preprocessor.mean,
       preprocessor.scale};
  present(found.absent).setZero();
  for (Index row = 0; row < stepped.rows(); ++row) {
    if (found.missing.cells > 0 && present(row) > 0) {
      for_each_in_row(stepped, row, [&](Index col, double value) {
        if (std::isnan(value)) {
          holes.columns.push_back(static_cast<std::int32_t>(col));
        }
      });
    }
    holes.starts.push_back(std::ssize(holes.columns));
  }
  holes.values.resize(holes.columns.size());
}

bool has_joint_factors(const Model& model) {
  return model.views.front().factors.weights.size() > 0 && model.fusion == Fusion::sum &&
         model.unit_rows != UnitRows::views;
}

Matrix predictors(const FactorView& view, ConstBlock factors) {
  return product_nt(factors, view.weights).rowwise() + view.intercepts.transpose();
}

Matrix posterior_factors(const std::vector<ViewModel>& views, const Views& matched) {
  constexpr Index kBlockRows = 256;
  std::vector<Evidence> evidence;
  Views given;
  for (std::size_t m = 0; m < views.size(); ++m) {
    if (!matched[m].absent()) {
      evidence.emplace_back(views[m]);
      given.push_back(matched[m]);
    }
  }
  Matrix factors(given.front().rows(), evidence.front().weighted.cols());
  Stage stage("transform", factors.rows());
  parallel_ranges(factors.rows(), kBlockRows, [&](Range rows) {
    factors.middleRows(rows.first, rows.count) = on_row_block(
        given, rows, [&](const Views& block) { return BlockPosterior(evidence, block).means(); });
    stage.advance(rows.count);
  });
  if (!factors.allFinite()) {
    fail("the data is so far from the training rows that its embedding overflows");
  }
  return factors;
}

}  // namespace viewfold
