#include "data/effects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/fail.hpp"
#include "data/column_stats.hpp"
#include "data/dense.hpp"
#include "data/holes.hpp"
#include "data/scaled_view.hpp"
#include "linalg/factor.hpp"

namespace viewfold {
namespace {

Index regressor_count(const CovariateCoding& coding) {
  return std::max<Index>({std::ssize(coding.levels), std::ssize(coding.knots), 1});
}

/// A few whole numbers are as likely to be codes for batches as a quantity. A mean for each serves
/// both, and a number between two of them gets a mean between theirs.
std::vector<double> knots_of(const Vector& values) {
  constexpr std::size_t kMostKnots = 12;
  constexpr std::size_t kRowsPerKnot = 8;
  std::set<double> distinct;
  for (const double value : values) {
    if (std::isnan(value)) {
      continue;
    }
    distinct.insert(value);
    if (value != std::floor(value) || distinct.size() > kMostKnots) {
      return {};
    }
  }
  const bool few =
      distinct.size() > 2 && std::cmp_less_equal(kRowsPerKnot * distinct.size(), values.size());
  return few ? std::vector(distinct.begin(), distinct.end()) : std::vector<double>();
}

/// The covariate's values as the coding means them: numbers, or positions among its levels.
Vector recoded(const CovariateCoding& coding, const Covariate& given) {
  Vector values = given.values;
  for (double& value : values) {
    if (std::isnan(value)) {
      continue;
    }
    const bool is_level = !given.levels.empty();
    if (is_level ? value < 0 || value >= static_cast<double>(given.levels.size())
                 : std::isinf(value)) {
      fail("the covariate '{}' holds {}", given.name, is_level ? "a code of no level" : "infinity");
    }
    if (coding.levels.empty() && !is_level) {
      continue;
    }
    const std::string text =
        is_level ? given.levels[static_cast<std::size_t>(value)] : fmt::to_string(value);
    const auto found = std::ranges::find(coding.levels, text);
    if (found == coding.levels.end()) {
      fail(
          "the covariate '{}' has the value '{}', but in training it was {}; correct the value, "
          "or leave it empty to remove no effect of it",
          given.name, text,
          coding.levels.empty() ? "a number"
                                : fmt::format("one of {}", fmt::join(coding.levels, ", ")));
    }
    value = static_cast<double>(found - coding.levels.begin());
  }
  return values;
}

/// `out` is zero, and gets the regressors of one value before they are centred.
void encode_value(const CovariateCoding& coding, double value, double* out) {
  const std::vector<double>& knots = coding.knots;
  if (!coding.levels.empty()) {
    out[static_cast<Index>(value)] = 1;
  } else if (knots.empty()) {
    out[0] = value;
  } else {
    const Index above = std::upper_bound(knots.begin() + 1, knots.end() - 1, value) - knots.begin();
    out[above] =
        std::clamp((value - knots[above - 1]) / (knots[above] - knots[above - 1]), 0.0, 1.0);
    out[above - 1] = 1 - out[above];
  }
}

/// Per column of the view, the rows that lack it although they have the view.
std::vector<std::vector<Index>> holes_by_column(const View& view, const Holes& holes) {
  std::vector<std::vector<Index>> rows(view.cols());
  for (const Index row :
       holes.missing.cells > 0 ? all_but(holes.absent, view.rows()) : std::vector<Index>()) {
    for_each_in_row(view, row, [&](Index col, double value) {
      if (std::isnan(value)) {
        rows[col].push_back(row);
      }
    });
  }
  return rows;
}

}  // namespace

std::vector<CovariateCoding> coding_of(const Covariates& covariates) {
  std::vector<CovariateCoding> codings;
  Index freedom = 1;
  for (const Covariate& covariate : covariates) {
    if (std::ranges::count(codings, covariate.name, &CovariateCoding::name) > 0) {
      fail("two covariates are named '{}'", covariate.name);
    }
    CovariateCoding& coding =
        codings.emplace_back(CovariateCoding{covariate.name, covariate.levels});
    coding.knots = coding.levels.empty() ? knots_of(covariate.values) : std::vector<double>();
    coding.means.resize(regressor_count(coding));
    double known = 0;
    Vector sums = Vector::Zero(regressor_count(coding));
    Vector one = sums;
    for (const double value : recoded(coding, covariate)) {
      if (!std::isnan(value)) {
        one.setZero();
        encode_value(coding, value, one.data());
        sums += one;
        ++known;
      }
    }
    if (known == 0) {
      fail("the covariate '{}' has no value in any training row", covariate.name);
    }
    std::ranges::transform(sums, coding.means.begin(), [&](double sum) { return sum / known; });
    freedom += sums.size() > 1 ? (sums.array() > 0).count() - 1 : 1;
    if (freedom + 2 > covariate.values.size()) {
      fail(
          "the covariates up to '{}' take {} parameters for {} rows, which leaves nothing of the "
          "views; a column that identifies the rows is no covariate",
          covariate.name, freedom, covariate.values.size());
    }
  }
  return codings;
}

Matrix regressors_of(const std::vector<CovariateCoding>& codings, const View& view) {
  Index count = 0;
  for (const CovariateCoding& coding : codings) {
    count += regressor_count(coding);
  }
  require_memory(8 * static_cast<double>(view.rows()) * static_cast<double>(count),
                 "the covariates");
  Matrix regressors = Matrix::Zero(view.rows(), count);
  const Covariates none;
  const Covariates& given = view.covariates ? *view.covariates : none;
  Index first = 0;
  for (const CovariateCoding& coding : codings) {
    const auto found = std::ranges::find(given, coding.name, &Covariate::name);
    if (found == given.end()) {
      fail("the model was fitted with the covariate '{}'; give it for these rows too", coding.name);
    }
    const Vector values = recoded(coding, *found);
    const Eigen::Map<const Eigen::RowVectorXd> means(coding.means.data(), regressor_count(coding));
    for (Index row = 0; row < view.rows(); ++row) {
      if (!std::isnan(values(row)) &&
          (coding.levels.empty() || means(static_cast<Index>(values(row))) > 0)) {
        encode_value(coding, values(row), &regressors(row, first));
        regressors.row(row).segment(first, means.size()) -= means;
      }
    }
    first += means.size();
  }
  return regressors;
}

void learn_effects(Preprocessor& preprocessor, const View& view) {
  preprocessor.covariates = coding_of(*view.covariates);
  const Matrix regressors = regressors_of(preprocessor.covariates, view);
  const Index count = regressors.cols();
  const Holes holes = Holes::of(view, view.name);
  const View whole = holes.missing.any() ? filled(view, holes.means) : view;
  const ColumnStats stats = ColumnStats::of(whole);

  // Columns of unit length, and an intercept, since a column's own rows have their own mean.
  Matrix design(view.rows(), count + 1);
  design << regressors, Vector::Ones(view.rows());
  const Vector lengths = design.colwise().norm();
  const Vector units = (lengths.array() > 0).select(lengths.cwiseInverse(), 0);
  design *= units.asDiagonal();
  for (const Index row : holes.absent) {
    design.row(row).setZero();
  }
  const ScaledView centred(whole, stats.mean, Vector::Ones(view.cols()));
  const Matrix cross = centred.back_projection(centred.all_rows(), design).transpose();
  const Matrix products = gram(design);
  Matrix effects = regression(products, cross);
  const std::vector<std::vector<Index>> lacking = holes_by_column(view, holes);
  parallel_for(holes.missing.cells > 0 ? view.cols() : 0, [&](Index col) {
    if (!lacking[col].empty() && holes.counts(col) > 0) {
      effects.col(col) = regression(products - gram(Matrix(design(lacking[col], Eigen::all))),
                                    Matrix(cross.col(col)));
    }
  });
  const double rounding = view.is_float32() ? 1e-6 : 1e-11;
  const Vector explained = effects.cwiseProduct(cross).colwise().sum();
  preprocessor.scale = (explained.array() < (1 - rounding) * stats.squares.array() &&
                        stats.varies(view.is_float32()))
                           .cast<double>();
  preprocessor.effects = units.head(count).asDiagonal() * effects.topRows(count);
}

}  // namespace viewfold
