#include "evaluate/recall.hpp"

#include <algorithm>
#include <vector>

#include "base/parallel.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

constexpr Index kTile = 256;
constexpr double kTie = 1e-12;

/// Per sample, how many rivals beat its partner, and how many beat or tie with it (the partner
/// included). Counts are doubles so that the comparisons vectorise.
struct Ranks {
  Eigen::ArrayXd above;
  Eigen::ArrayXd reached;

  void add(const Ranks& other) {
    above += other.above;
    reached += other.reached;
  }
};

struct BothWays {
  Ranks forward;
  Ranks backward;
};

Matrix with_unit_rows(Matrix rows) {
  for (auto row : rows.rowwise()) {
    row.stableNormalize();  // leaves a zero row as it is
  }
  return rows;
}

void count_tile(ConstBlock cosines, Range rows, Range cols, const Vector& own, BothWays& ranks) {
  double* above = ranks.backward.above.data() + cols.first;
  double* reached = ranks.backward.reached.data() + cols.first;
  const double* col_own = own.data() + cols.first;
  for (Index row = 0; row < rows.count; ++row) {
    const double* cosine = cosines.row(row).data();
    const double high = own[rows.first + row] + kTie;
    const double low = own[rows.first + row] - kTie;
    Index row_above = 0;
    Index row_reached = 0;
    for (Index col = 0; col < cols.count; ++col) {
      row_above += static_cast<Index>(cosine[col] > high);
      row_reached += static_cast<Index>(cosine[col] >= low);
    }
    ranks.forward.above[rows.first + row] += static_cast<double>(row_above);
    ranks.forward.reached[rows.first + row] += static_cast<double>(row_reached);
    for (Index col = 0; col < cols.count; ++col) {
      const double lead = cosine[col] - col_own[col];
      above[col] += lead > kTie ? 1.0 : 0.0;
      reached[col] += lead >= -kTie ? 1.0 : 0.0;
    }
  }
}

/// One pass over the cosines serves both directions.
BothWays rank_partners(const Matrix& a, const Matrix& b) {
  const Index n = a.rows();
  const Vector own = a.cwiseProduct(b).rowwise().sum();
  const Index tiles = ceil_div(n, kTile);
  const Ranks none{.above = Eigen::ArrayXd::Zero(n), .reached = Eigen::ArrayXd::Zero(n)};
  return parallel_fold(
      tiles, fold_parts(n), BothWays{.forward = none, .backward = none},
      [&](BothWays& ranks, Index tile) {
        const Range rows = even_part(n, tiles, tile);
        Matrix buffer(rows.count, kTile);
        for (Index other = 0; other < tiles; ++other) {
          const Range cols = even_part(n, tiles, other);
          multiply<double>(a.middleRows(rows.first, rows.count), Op::plain,
                           b.middleRows(cols.first, cols.count), Op::transpose,
                           buffer.leftCols(cols.count));
          count_tile(buffer.leftCols(cols.count), rows, cols, own, ranks);
        }
      },
      [](BothWays& total, const BothWays& part) {
        total.forward.add(part.forward);
        total.backward.add(part.backward);
      });
}

}  // namespace

Matrix cross_view_hits(std::span<const Matrix> views, std::span<const Index> ks) {
  std::vector<Matrix> units(views.size());
  std::transform(views.begin(), views.end(), units.begin(), with_unit_rows);
  Matrix hits = Matrix::Zero(views.front().rows(), std::ssize(ks));
  const auto add = [&](const Ranks& ranks) {
    const Eigen::ArrayXd tied = (ranks.reached - ranks.above).max(1.0);
    for (Index at = 0; at < hits.cols(); ++at) {
      hits.col(at).array() += ((static_cast<double>(ks[at]) - ranks.above) / tied).max(0).min(1);
    }
  };
  for (std::size_t first = 0; first < units.size(); ++first) {
    for (std::size_t second = first + 1; second < units.size(); ++second) {
      const BothWays ranks = rank_partners(units[first], units[second]);
      add(ranks.forward);
      add(ranks.backward);
    }
  }
  return hits / static_cast<double>(units.size() * (units.size() - 1));
}

}  // namespace viewfold
