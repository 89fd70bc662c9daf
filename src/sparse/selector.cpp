#include "sparse/selector.hpp"

#include <algorithm>
#include <cmath>

namespace viewfold {

SparseWeights Selector::select(const Vector& u, const SparseWeights& shift, double negligible) {
  if (!shortlist_.empty()) {
    gradient_(shortlist_) = columns_->products(u, shortlist_);
    add(shift);
    const double level = threshold(shortlist_, keep_);
    const double along = u.dot(direction_);
    const double across = (u - (along * direction_)).norm();
    if (level >= (std::abs(along) * largest_left_) + (columns_->longest() * across)) {
      return shrunk(shortlist_, level, negligible);
    }
  }
  gradient_ = columns_->products(u);
  add(shift);
  make_shortlist(u, shift);
  double level = threshold(shortlist_, keep_);
  const bool listed = level > 0 && level >= largest_left_ * u.norm();
  level = listed ? level : threshold(columns_->varying(), keep_);
  return shrunk(listed ? shortlist_ : columns_->varying(), level, negligible);
}

void Selector::add(const SparseWeights& shift) {
  for (std::size_t at = 0; at < shift.columns.size(); ++at) {
    gradient_(shift.columns[at]) += shift.values[at];
  }
}

void Selector::make_shortlist(const Vector& u, const SparseWeights& shift) {
  constexpr Index kGatherCost = 8;  // of a column, against its share of a full pass
  const std::vector<Index>& all = columns_->varying();
  const Index length = (3 * keep_) + 50;
  shortlist_.clear();
  if (kGatherCost * length > std::ssize(all) || u.norm() == 0) {
    return;
  }
  const double cut = threshold(all, length);
  shortlist_ = shift.columns;
  std::ranges::copy_if(all, std::back_inserter(shortlist_),
                       [&](Index col) { return std::abs(gradient_(col)) > cut; });
  std::ranges::sort(shortlist_);
  shortlist_.erase(std::ranges::unique(shortlist_).begin(), shortlist_.end());
  direction_ = u.normalized();
  largest_left_ = cut / u.norm();
}

/// The largest entry that is clearly smaller than the `keep` largest.
double Selector::threshold(const std::vector<Index>& among, Index keep) const {
  constexpr double kClearlyBelow = 1 - 1e-9;
  if (keep >= std::ssize(among)) {
    return 0;
  }
  Vector sizes = gradient_(among).cwiseAbs();
  std::nth_element(sizes.data(), &sizes(keep - 1), sizes.data() + sizes.size(), std::greater());
  const double last = kClearlyBelow * sizes(keep - 1);
  double level = 0;
  for (const double size : sizes) {
    level = size < last ? std::max(level, size) : level;
  }
  return level;
}

SparseWeights Selector::shrunk(const std::vector<Index>& among, double level,
                               double negligible) const {
  SparseWeights weights;
  for (const Index col : among) {
    if (const double size = std::abs(gradient_(col)); size > std::max(level, negligible)) {
      weights.columns.push_back(col);
      weights.values.push_back(std::copysign(size - level, gradient_(col)));
    }
  }
  Eigen::Map<Vector> values(weights.values.data(), std::ssize(weights.values));
  if (values.size() > 0) {
    values /= values.cwiseAbs().maxCoeff();  // so that the squares cannot overflow
    values.normalize();
  }
  return weights;
}

}  // namespace viewfold
