#include "evaluate/recall.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <vector>

#include "base/parallel.hpp"
#include "data/dense.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

constexpr Index kTile = 256;
constexpr double kTie = 1e-12;

/// Per sample, how many rows beat its nearest partner, and how many beat or tie with it (partners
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

/// Per sample, the cosine of its nearest partner, and how many partners tie for that.
struct Nearest {
  Vector cosine;
  Vector count;
};

/// Equal for identical rows, and almost surely for no others. Zeros are passed over, so that
/// storage does not matter.
std::uint64_t row_hash(const View& view, Index row) {
  std::uint64_t hash = 0;
  for_each_in_row(view, row, [&](Index col, double value) {
    if (value != 0) {
      hash = (hash + std::bit_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15;
      hash = (hash ^ (hash >> 32U) ^ static_cast<std::uint64_t>(col)) * 0x9E3779B97F4A7C15;
    }
  });
  return hash;
}

Nearest nearest_partners(const Matrix& queries, const Matrix& others,
                         const std::function<std::vector<Index>(Index)>& partners) {
  Nearest nearest{Vector(queries.rows()), Vector(queries.rows())};
  parallel_ranges(queries.rows(), kTile, [&](Range rows) {
    for (Index row = rows.first; row < rows.end(); ++row) {
      const std::vector<Index> own = partners(row);
      const Eigen::ArrayXd cosines = Eigen::ArrayXd::NullaryExpr(
          std::ssize(own), [&](Index at) { return others.row(own[at]).dot(queries.row(row)); });
      nearest.cosine(row) = cosines.maxCoeff();
      nearest.count(row) = static_cast<double>((cosines >= cosines.maxCoeff() - kTie).count());
    }
  });
  return nearest;
}

/// The chance that one of `partners`, shuffled among `tied` rows, lands in the first `places`.
double chance_of_hit(double places, double tied, double partners) {
  double miss = 1;
  for (Index place = 0; static_cast<double>(place) < places && miss > 0; ++place) {
    miss *= std::max(0.0, 1 - (partners / (tied - static_cast<double>(place))));
  }
  return 1 - miss;
}

Matrix with_unit_rows(Matrix rows) {
  for (auto row : rows.rowwise()) {
    row.stableNormalize();  // leaves a zero row as it is
  }
  return rows;
}

void count_tile(ConstBlock cosines, Range rows, Range cols, const Vector& own,
                const Vector& own_backward, BothWays& ranks) {
  double* above = ranks.backward.above.data() + cols.first;
  double* reached = ranks.backward.reached.data() + cols.first;
  const double* col_own = own_backward.data() + cols.first;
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
BothWays rank_partners(const Matrix& a, const Matrix& b, const Vector& own,
                       const Vector& own_backward) {
  const Index n = a.rows();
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
          count_tile(buffer.leftCols(cols.count), rows, cols, own, own_backward, ranks);
        }
      },
      [](BothWays& total, const BothWays& part) {
        total.forward.add(part.forward);
        total.backward.add(part.backward);
      });
}

}  // namespace

Partners::Partners(const Dataset& data)
    : groups_{data.groups.codes, data.groups.members()}, copies_(data.views.size()) {
  for (std::size_t m = 0; m < copies_.size(); ++m) {
    std::unordered_map<std::uint64_t, std::int32_t> parts;
    for (Index row = 0; row < data.rows(); ++row) {
      const auto part = parts.emplace(row_hash(data.views[m], row), parts.size()).first->second;
      copies_[m].part_of.push_back(part);
      copies_[m].members.resize(parts.size());
      copies_[m].members[part].push_back(row);
    }
  }
}

std::vector<Index> Partners::of(Index row, std::size_t first_view, std::size_t second_view) const {
  std::vector<Index> rows{row};
  if (copies_.empty()) {
    return rows;
  }
  for (const Partition* partition : {&groups_, &copies_[first_view], &copies_[second_view]}) {
    if (!partition->part_of.empty()) {
      const std::vector<Index>& members = partition->members[partition->part_of[row]];
      const std::vector<Index> before = std::exchange(rows, {});
      std::set_union(before.begin(), before.end(), members.begin(), members.end(),
                     std::back_inserter(rows));
    }
  }
  return rows;
}

Matrix cross_view_hits(std::span<const Matrix> views, std::span<const Index> ks,
                       const Partners& partners) {
  std::vector<Matrix> units(views.size());
  std::transform(views.begin(), views.end(), units.begin(), with_unit_rows);
  Matrix hits = Matrix::Zero(views.front().rows(), std::ssize(ks));
  const auto add = [&](const Ranks& ranks, const Nearest& nearest) {
    hits += Matrix::NullaryExpr(hits.rows(), hits.cols(), [&](Index row, Index at) {
      return chance_of_hit(static_cast<double>(ks[at]) - ranks.above[row],
                           std::max(ranks.reached[row] - ranks.above[row], nearest.count[row]),
                           nearest.count[row]);
    });
  };
  for (std::size_t first = 0; first < units.size(); ++first) {
    for (std::size_t second = first + 1; second < units.size(); ++second) {
      const auto own = [&](Index row) { return partners.of(row, first, second); };
      const Nearest forward = nearest_partners(units[first], units[second], own);
      const Nearest backward = nearest_partners(units[second], units[first], own);
      const BothWays ranks =
          rank_partners(units[first], units[second], forward.cosine, backward.cosine);
      add(ranks.forward, forward);
      add(ranks.backward, backward);
    }
  }
  return hits / static_cast<double>(units.size() * (units.size() - 1));
}

}  // namespace viewfold
