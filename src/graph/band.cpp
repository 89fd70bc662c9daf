#include "graph/band.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "graph/screen.hpp"

namespace viewfold {

Vector squared_lengths(const ScaledView& rows, RowSet order) {
  Vector lengths(order.size());
  parallel_ranges(order.size(), rows.block_rows(), [&](Range part) {
    lengths.segment(part.first, part.count) = rows.load(order.part(part)).rowwise().squaredNorm();
  });
  return lengths;
}

double normalising_scale(double longest_squared) {
  return longest_squared > 0 ? std::ldexp(1.0, -std::ilogb(longest_squared) / 2) : 1;
}

Candidates::Side make_side(const ScaledView& rows, RowSet order, const Vector& lengths,
                           double factor) {
  const VectorOf<float> scaled = (lengths * factor * factor).cast<float>();
  return {&rows, order, {scaled.begin(), scaled.end()}};
}

Band::Band(const Candidates::Side& side, RowSet positions, Role role)
    : positions_(positions), depth_(side.view->cols()) {
  const Index count = positions.size();
  const Index width = role == Role::queries ? screen::kRows : screen::strip_width();
  const Index padded = ceil_div(count, width) * width;
  require_memory(8.0 * static_cast<double>(padded * depth_), "a dense band of rows to search");
  values_ = allocate_aligned<float>(padded * depth_);
  terms_.resize(padded);
  std::vector<Index> sources(count);
  const auto shrink = static_cast<float>(1 - distance_error_bound(depth_));
  for (Index at = 0; at < count; ++at) {
    sources[at] = side.order[positions[at]];
    terms_[at] = shrink * side.squared_lengths[positions[at]];
  }
  Eigen::Map<MatrixF> rows(values_.get(), padded, depth_);
  side.view->load<float>(sources, rows.topRows(count));
  rows.bottomRows(padded - count).setZero();
  for (Index first = 0; role == Role::references && first < padded; first += width) {
    const MatrixF strip = -2 * rows.middleRows(first, width).transpose();
    std::copy_n(strip.data(), strip.size(), rows.row(first).data());
  }
}

void Band::screen_against(const Band& references, Candidates& candidates,
                          const PairFilter& filter) const {
  const Range theirs{references.positions_[0], references.positions_.size()};
  const Index count = positions_.size();
  std::vector<Index> first(count);
  std::vector<Index> end(count);
  std::vector<float> limits(terms_.size());
  for (Index at = 0; at < count; ++at) {
    const Range own = filter.allowed ? filter.allowed(positions_[at]) : theirs;
    first[at] = own.first - theirs.first;
    end[at] = std::min(own.end(), theirs.end()) - theirs.first;
    limits[at] = candidates.limits()[positions_[at]];
  }
  const auto offer = [&](Index row, Index col, float bound) {
    const Index one = positions_[row];
    const Index other = theirs.first + col;
    if (!filter.groups.empty() && filter.groups[one] == filter.groups[other]) {
      return;
    }
    candidates.offer(one, other, bound);
    limits[row] = candidates.limits()[one];
    if (filter.symmetric) {
      candidates.offer(other, one, bound);
    }
  };
  screen::run({{values_.get(), terms_.data(), limits.data(), count},
               {references.values_.get(), references.terms_.data(),
                filter.symmetric ? candidates.limits() + theirs.first : nullptr, theirs.count},
               depth_,
               first.data(),
               end.data()},
              offer);
}

std::vector<std::unique_ptr<Band>> reference_bands(const Candidates::Side& side,
                                                   const std::vector<Range>& bands) {
  std::vector<std::unique_ptr<Band>> loaded(bands.size());
  parallel_for(std::ssize(bands), [&](Index band) {
    loaded[band] = std::make_unique<Band>(side, bands[band], Band::Role::references);
  });
  return loaded;
}

}  // namespace viewfold
