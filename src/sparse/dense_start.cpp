#include "sparse/dense_start.hpp"

#include "base/random.hpp"
#include "data/moments.hpp"
#include "linalg/krylov.hpp"

namespace viewfold {

DenseStart::DenseStart(StartRows rows, Matrix links)
    : blocks_(std::move(rows.blocks)),
      row_places_(std::move(rows.places)),
      links_(std::move(links)) {
  constexpr double kRounding = 1e-10;
  std::vector<Index> widths;
  Vector lengths(blocks_.size());
  for (const Columns& block : blocks_) {
    lengths(std::ssize(widths)) = block.longest();
    widths.push_back(block.view().cols());
  }
  places_ = side_by_side(widths);
  least_value_ = kRounding * lengths.dot(links_.lazyProduct(lengths));
}

std::optional<SparseComponent> DenseStart::component(Index k) {
  while (k >= std::ssize(found_)) {
    if (!find_next()) {
      return std::nullopt;
    }
  }
  SparseComponent start{.scores = scores_of(found_[k])};
  for (Vector& scores : start.scores) {
    scores = row_places_.empty() ? scores : Vector(scores(row_places_));
  }
  return start;
}

std::vector<Vector> DenseStart::scores_of(const Vector& stacked) const {
  std::vector<Vector> scores;
  for (std::size_t m = 0; m < blocks_.size(); ++m) {
    scores.push_back(blocks_[m].times(Vector(stacked.segment(places_[m].first, places_[m].count))));
  }
  return scores;
}

Vector DenseStart::without_found(Vector stacked) const {
  return deflated({.removed = found_}, std::move(stacked));
}

bool DenseStart::find_next() {
  constexpr Index kCheapSize = 100;  // up to this many coordinates, full precision costs nothing
  const Index count = std::ssize(blocks_);
  const Index size = places_.back().end();
  const auto apply = [&](ConstBlock column) -> Matrix {
    const std::vector<Vector> scores = scores_of(column);
    Vector image(size);
    for (Index m = 0; m < count; ++m) {
      image.segment(places_[m].first, places_[m].count) =
          blocks_[m].products(pull_on(links_, scores, m));
    }
    return without_found(std::move(image));
  };
  // Mixes of the rows, so that the order of the columns does not matter.
  Random random(0, std::ssize(found_));
  Vector mix(blocks_.front().view().rows());
  Vector start(size);
  for (Index m = 0; m < count; ++m) {
    std::ranges::generate(mix, [&] { return random.near_normal(); });
    start.segment(places_[m].first, places_[m].count) =
        blocks_[m].products(mix) / blocks_[m].longest();
  }
  const bool cheap = size <= kCheapSize;
  const double tolerance = cheap ? 1e-9 : 3e-3;
  const Eigenpairs leading =
      krylov_eigenpairs(apply, Matrix(without_found(std::move(start))), 1,
                        {.tolerance = tolerance, .most_products = cheap ? 200 : 40})
          .pairs;
  if (leading.values(0) <= least_value_) {
    return false;
  }
  // What the tolerance leaves of this direction must not pass for another one.
  least_value_ = std::max(least_value_, tolerance * tolerance * leading.values(0));
  found_.push_back(without_found(leading.vectors).normalized());
  return true;
}

}  // namespace viewfold
