#include "fit/row_sums.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

ClassMeans class_means(const Views& views, const Labels& labels, const Moments& moments) {
  if (labels.empty()) {
    return {};
  }
  std::vector<Index> first_rows;
  ClassMeans result{.counts = Vector(labels.class_count()),
                    .means = Matrix(labels.class_count(), moments.products.cols())};
  for (const std::vector<Index>& members : labels.members()) {
    result.counts(std::ssize(first_rows)) = static_cast<double>(members.size());
    first_rows.push_back(members.front());
  }
  result.classes = labels.take_rows(first_rows);
  const SparseMatrix membership = class_membership(labels);
  Index first = 0;
  for (std::size_t m = 0; m < views.size(); ++m) {
    const Vector& mean = moments.views[m].mean;
    const Matrix sums = ScaledView(views[m], mean, Vector::Ones(mean.size()))
                            .combine(membership, {0, labels.class_count()});
    result.means.middleCols(first, mean.size()) =
        (result.counts.cwiseInverse().asDiagonal() * sums).rowwise() + mean.transpose();
    first += mean.size();
  }
  return result;
}

ClassMeans merged(const ClassMeans& a, const ClassMeans& b) {
  if (a.classes.empty() || b.classes.empty()) {
    return a.classes.empty() ? b : a;
  }
  const Labels both = one_after_another(a.classes, b.classes);
  ClassMeans result{.counts = Vector::Zero(both.class_count()),
                    .means = Matrix::Zero(both.class_count(), a.means.cols())};
  std::vector<Index> entries(both.class_count());
  for (Index entry = 0; entry < both.size(); ++entry) {
    const bool in_a = entry < a.counts.size();
    const ClassMeans& from = in_a ? a : b;
    const Index own = in_a ? entry : entry - a.counts.size();
    const Index code = both.codes[entry];
    result.counts(code) += from.counts(own);
    result.means.row(code) +=
        (from.means.row(own) - result.means.row(code)) * (from.counts(own) / result.counts(code));
    entries[code] = entry;
  }
  result.classes = both.take_rows(entries);
  return result;
}

/// Where each view's columns lie in the sums, without the indicators.
std::vector<Range> data_columns(const RowSums& sums) {
  std::vector<Index> widths;
  for (const ColumnStats& view : sums.moments.views) {
    widths.push_back(view.mean.size());
  }
  widths.resize(widths.size() - (sums.has_holes ? 1 : 0));
  return side_by_side(widths);
}

View indicators_of(const Views& views, const std::vector<Holes>& holes) {
  Index width = 0;
  for (const View& view : views) {
    width += view.cols();
  }
  const Index rows = views.front().rows();
  require_memory(4 * static_cast<double>(rows * width), "marking the missing values of a piece");
  MatrixF marks = MatrixF::Zero(rows, width + std::ssize(views));
  Index first = 0;
  for (Index m = 0; m < std::ssize(views); ++m) {
    for (Index row = 0; holes[m].missing.any() && row < rows; ++row) {
      for_each_in_row(views[m], row, [&](Index col, double value) {
        marks(row, first + col) = std::isnan(value) ? 1 : 0;
      });
    }
    for (const Index row : holes[m].absent) {
      marks(row, width + m) = 1;
    }
    first += views[m].cols();
  }
  return marks;
}

/// Gives complete rows their indicators, which are all zero.
void add_indicators(RowSums& sums) {
  if (std::exchange(sums.has_holes, true)) {
    return;
  }
  const Index width = sums.moments.products.rows();
  const Vector none = Vector::Zero(width + std::ssize(sums.moments.views));
  sums.moments.views.push_back({sums.moments.count(), none, none, none, none});
  const Index all = width + none.size();
  const auto pad = [&](Matrix& matrix, Index rows) {
    Matrix padded = Matrix::Zero(rows, all);
    padded.topLeftCorner(matrix.rows(), matrix.cols()) = matrix;
    matrix = std::move(padded);
  };
  pad(sums.moments.products, all);
  pad(sums.classes.means, sums.classes.means.rows());
}

/// Per column, the rows that have a value.
Vector value_counts(const RowSums& sums, Range columns) {
  const auto lacking = sums.moments.views.back().mean.segment(columns.first, columns.count);
  return ((1 - lacking.array()) * static_cast<double>(sums.moments.count())).round();
}

/// Moves the fill of each column by `shifts`, which is X + indicators diag(shifts).
void move_fill(RowSums& sums, const Vector& shifts) {
  const Index width = shifts.size();
  Matrix& products = sums.moments.products;
  mirror_lower(products);
  products.leftCols(width) += products.middleCols(width, width) * shifts.asDiagonal();
  products.topRows(width) += shifts.asDiagonal() * products.middleRows(width, width);
  Matrix& means = sums.classes.means;
  if (means.size() > 0) {
    means.leftCols(width) += means.middleCols(width, width) * shifts.asDiagonal();
  }
  const std::vector<Range> columns = data_columns(sums);
  for (std::size_t m = 0; m < columns.size(); ++m) {
    const auto [first, count] = columns[m];
    ColumnStats& own = sums.moments.views[m];
    own.mean += shifts.segment(first, count)
                    .cwiseProduct(sums.moments.views.back().mean.segment(first, count));
    own.squares = products.diagonal().segment(first, count).cwiseMax(0);
    const Eigen::ArrayX<bool> empty = value_counts(sums, columns[m]).array() == 0;
    own.least = empty.select(own.mean, own.least);
    own.greatest = empty.select(own.mean, own.greatest);
  }
}

/// Fills both with the means of all their values.
void agree_on_fill(RowSums& a, RowSums& b) {
  add_indicators(a);
  add_indicators(b);
  const std::vector<Range> columns = data_columns(a);
  Vector gaps(columns.back().end());
  Vector shares(gaps.size());  // of b
  for (std::size_t m = 0; m < columns.size(); ++m) {
    const auto [first, count] = columns[m];
    const Eigen::ArrayXd theirs = value_counts(b, columns[m]);
    gaps.segment(first, count) = b.moments.views[m].mean - a.moments.views[m].mean;
    shares.segment(first, count) = theirs / (theirs + value_counts(a, columns[m]).array()).max(1);
  }
  move_fill(a, gaps.cwiseProduct(shares));
  move_fill(b, gaps.cwiseProduct(shares) - gaps);
}

}  // namespace

Labels one_after_another(const Labels& a, const Labels& b) {
  if (a.empty() || b.empty()) {
    return a.empty() ? b : a;
  }
  if (a.numeric() != b.numeric()) {
    fail("the pieces disagree on their labels: give all of them numbers, or all text");
  }
  std::vector<double> numbers;
  std::vector<std::string> texts;
  for (const Labels* labels : {&a, &b}) {
    for (Index row = 0; row < labels->size(); ++row) {
      a.numeric() ? numbers.push_back(labels->value_of(row))
                  : texts.push_back(labels->name_of(row));
    }
  }
  return a.numeric() ? Labels::from_numbers(numbers) : Labels::from_text(texts);
}

RowSums RowSums::of(const Dataset& rows, const std::vector<Step>& steps) {
  if (rows.rows() == 0) {
    return {};
  }
  Views views = rows.views;
  std::vector<Holes> holes;
  RowSums sums;
  for (std::size_t m = 0; m < views.size(); ++m) {
    views[m] = after_step({.step = steps.empty() ? Step::none : steps[m]}, views[m]);
    holes.push_back(Holes::of(views[m], views[m].name));
    sums.has_holes = sums.has_holes || holes.back().missing.any();
  }
  if (sums.has_holes) {
    views.push_back(indicators_of(views, holes));
  }
  for (std::size_t m = 0; m < holes.size(); ++m) {
    views[m] = holes[m].missing.any() ? filled(views[m], holes[m].means) : views[m];
  }
  // There is no second look at these rows, so their products get all the digits the first time.
  sums.moments = Moments::of(views, Moments::Precision::float64);
  sums.classes = class_means(views, rows.labels, sums.moments);
  return sums;
}

void RowSums::merge(RowSums other) {
  if (moments.count() == 0) {
    *this = std::move(other);
  } else if (other.moments.count() > 0) {
    if (has_holes || other.has_holes) {
      agree_on_fill(*this, other);
    }
    classes = merged(classes, other.classes);
    moments.merge(other.moments);
  }
}

double RowSums::overlap() const {
  const Index views = std::ssize(moments.views) - 1;
  if (!has_holes || views < 2) {
    return 1;
  }
  const Vector shares = 1 - moments.views.back().mean.tail(views).array();
  const Matrix products = moments.products.bottomRightCorner(views, views);
  double sum = 0;
  for (Index m = 0; m < views; ++m) {
    for (Index v = 0; v < m; ++v) {
      const double apart = shares(m) * shares(v);
      sum += (apart + (products(m, v) / static_cast<double>(moments.count()))) / std::sqrt(apart);
    }
  }
  return 2 * sum / static_cast<double>(views * (views - 1));
}

std::vector<Holes> RowSums::take_holes(const Views& views) {
  if (!has_holes) {
    return {};
  }
  const std::vector<Range> columns = data_columns(*this);
  const Index width = columns.back().end();
  std::vector<Holes> all;
  for (Index m = 0; m < std::ssize(columns); ++m) {
    const Vector& mean = moments.views[m].mean;
    Holes own{.counts = value_counts(*this, columns[m]),
              .means = views[m].is_float32() ? mean.cast<float>().cast<double>().eval() : mean};
    const Index present = std::llround(value_counts(*this, {width + m, 1})(0));
    if (present == 0) {
      fail("view '{}' has no value in any row so far", view_name(views, m));
    }
    own.missing = {moments.count() - present,
                   (present * columns[m].count) - static_cast<Index>(own.counts.sum()),
                   (own.counts.array() == 0).count()};
    all.push_back(std::move(own));
  }
  has_holes = false;
  moments.views.pop_back();
  moments.products = moments.products.topLeftCorner(width, width).eval();
  if (classes.means.size() > 0) {
    classes.means = classes.means.leftCols(width).eval();
  }
  return all;
}

}  // namespace viewfold
