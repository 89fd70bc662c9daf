#include "data/moments.hpp"

#include <algorithm>
#include <limits>

#include "base/fail.hpp"
#include "data/scaled_view.hpp"
#include "linalg/large.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

/// Narrow blocks are read three times, so they are kept in cache. For wide ones the products
/// dominate, and merging fewer of them matters more.
Index block_rows(Index width) {
  constexpr Index kCachedNumbers = Index{1} << 17;
  return width <= 384 ? std::min<Index>(kCachedNumbers / width, 2048) : 1024;
}

/// Refuses views whose moments would not fit in memory.
Index joint_width(const Views& views) {
  Index width = 0;
  for (const View& view : views) {
    width += view.cols();
  }
  require_memory(4 * 8 * static_cast<double>(width) * static_cast<double>(width),
                 fmt::format("working with the covariance of {} columns", width));
  return width;
}

std::vector<Range> columns_of(const std::vector<ColumnStats>& views) {
  std::vector<Index> widths;
  widths.reserve(views.size());
  for (const ColumnStats& view : views) {
    widths.push_back(view.mean.size());
  }
  return side_by_side(widths);
}

/// Merges rows with the given statistics whose centred products are units * products * units.
template <class T>
void absorb(Moments& total, const std::vector<ColumnStats>& views, const MatrixOf<T>& products,
            const Vector& units) {
  const auto before = static_cast<double>(total.count());
  const auto added = static_cast<double>(views.front().count);
  Vector step = Vector::Zero(units.size());
  if (total.count() == 0) {
    total.views.resize(views.size());
    total.products = zeros(units.size(), units.size());
  }
  const std::vector<Range> columns = columns_of(views);
  for (std::size_t view = 0; view < views.size(); ++view) {
    if (before > 0) {
      step.segment(columns[view].first, columns[view].count) =
          views[view].mean - total.views[view].mean;
    }
    total.views[view].merge(views[view]);
  }
  const double weight = before * added / (before + added);
  parallel_ranges(units.size(), 512, [&](Range rows) {
    for (Index row = rows.first; row < rows.end(); ++row) {
      total.products.row(row).head(row + 1) +=
          (units(row) * units.head(row + 1).transpose())
              .cwiseProduct(products.row(row).head(row + 1).template cast<double>()) +
          (weight * step(row) * step.head(row + 1).transpose());
    }
  });
}

template <class T>
void absorb_block(Moments& total, const Views& views, Range rows, Index width) {
  Views parts;
  std::vector<ColumnStats> stats;
  for (const View& view : views) {
    parts.push_back(view.row_range(rows.first, rows.count));
    stats.push_back(ColumnStats::of(parts.back()));
  }
  const std::vector<Range> columns = columns_of(stats);
  MatrixOf<T> block(rows.count, width);
  Vector units(width);
  for (std::size_t view = 0; view < views.size(); ++view) {
    // Columns are brought to about unit size, so that float32 neither overflows nor underflows.
    const Vector spread = stats[view].greatest - stats[view].least;
    units.segment(columns[view].first, columns[view].count) = spread;
    const ScaledView scaled(parts[view], stats[view].mean,
                            (spread.array() > 1e-300).select(spread.cwiseInverse(), 0));
    scaled.load<T>(scaled.all_rows(), block.middleCols(columns[view].first, columns[view].count));
  }
  MatrixOf<T> products(width, width);
  lower_gram<T>(block, Op::transpose, products);
  absorb(total, stats, products, units);
}

Moments sparse_moments(const Views& views, Index width) {
  Moments moments{.products = zeros(width, width)};
  std::vector<ScaledView> centred;
  for (const View& view : views) {
    moments.views.push_back(ColumnStats::of(view));
    centred.emplace_back(view, moments.views.back().mean, Vector::Ones(view.cols()));
  }
  const std::vector<Range> columns = columns_of(moments.views);
  parallel_for(std::ssize(views), [&](Index m) {
    for (Index v = 0; v <= m; ++v) {
      moments.products.block(columns[m].first, columns[v].first, columns[m].count,
                             columns[v].count) = centred[m].cross_product(centred[v]);
    }
  });
  return moments;
}

}  // namespace

std::vector<Range> side_by_side(const std::vector<Index>& widths) {
  std::vector<Range> ranges;
  ranges.reserve(widths.size());
  for (const Index width : widths) {
    ranges.push_back({ranges.empty() ? 0 : ranges.back().end(), width});
  }
  return ranges;
}

Moments Moments::of(const Views& views, Precision precision) {
  const Index rows = views.front().rows();
  const Index width = joint_width(views);
  Views unnamed = views;  // feature names would be copied for every block
  for (View& view : unnamed) {
    view.feature_names.clear();
    view.source_columns.clear();
  }
  const double numbers = static_cast<double>(width) * static_cast<double>(width);
  if (std::any_of(views.begin(), views.end(), [](const View& view) { return view.is_sparse(); })) {
    return sparse_moments(unnamed, width);
  }
  const bool single = precision == Precision::as_stored &&
                      std::all_of(views.begin(), views.end(), [&](const View& view) {
                        return use_float32(view, numbers * static_cast<double>(rows));
                      });
  const Index blocks = ceil_div(rows, block_rows(width));
  Stage stage("covariance", rows);
  Moments moments = parallel_fold(
      blocks, fold_parts(width * width), Moments{},
      [&](Moments& total, Index block) {
        const Range part = even_part(rows, blocks, block);
        (single ? absorb_block<float> : absorb_block<double>)(total, unnamed, part, width);
        stage.advance(part.count);
      },
      [](Moments& total, const Moments& part) { total.merge(part); });
  moments.single = single;
  return moments;
}

Moments Moments::within(const Views& views, Precision precision) {
  const Index width = joint_width(views);
  Moments all{.products = evaluated(
                  Matrix::Constant(width, width, std::numeric_limits<double>::quiet_NaN())),
              .cross = Cross::unused};
  Index first = 0;
  for (const View& view : views) {
    Moments own = of({view}, precision);
    all.products.block(first, first, view.cols(), view.cols()) = own.products;
    all.views.push_back(std::move(own.views.front()));
    all.single = all.single || own.single;
    first += view.cols();
  }
  return all;
}

void Moments::merge(const Moments& other) {
  if (other.count() > 0) {
    absorb(*this, other.views, other.products, Vector::Ones(other.products.rows()));
    single = single || other.single;
  }
}

Matrix Moments::gram(const Vector& factors) const {
  Matrix result = large_matrix(products.rows(), products.cols());
  parallel_rows(result.rows(), result.cols() / 2, [&](Range rows) {
    for (Index row = rows.first; row < rows.end(); ++row) {
      result.row(row).head(row + 1) = (factors(row) * products.row(row).head(row + 1))
                                          .cwiseProduct(factors.head(row + 1).transpose());
    }
  });
  mirror_lower(result);
  return result;
}

}  // namespace viewfold
