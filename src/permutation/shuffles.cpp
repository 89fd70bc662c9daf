#include "permutation/shuffles.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "data/dense.hpp"
#include "linalg/products.hpp"

namespace viewfold {

Shuffles::Shuffles(Index rows, const Labels& groups, const PermutationTestOptions& options)
    : blocks_(groups.empty() ? std::vector(1, index_run(0, rows)) : groups.members()),
      options_(options) {
  const auto size = [](const std::vector<Index>& block) { return block.size(); };
  std::ranges::stable_sort(blocks_, {}, size);
  if (options.whole_groups && std::ranges::adjacent_find(blocks_, {}, size) == blocks_.end()) {
    fail("swapping whole groups needs groups, and two or more of one size");
  }
  if (!options.whole_groups && blocks_.back().size() < 2) {
    fail("every group has one row, so nothing can be permuted within them; set groups to none");
  }
}

Matrix Shuffles::of(const Matrix& matrix, Index draw, Index view) const {
  Random random(options_.seed, draw + (view * options_.permutations));
  Matrix shuffled(matrix.rows(), matrix.cols());
  for (std::size_t first = 0, end = 0; first < blocks_.size(); first = end) {
    std::vector<Index> order = index_run(0, std::ssize(blocks_[first]));
    std::vector<std::size_t> sources{end++};
    while (options_.whole_groups && end < blocks_.size() && blocks_[end].size() == order.size()) {
      sources.push_back(end++);
    }
    options_.whole_groups ? random.shuffle(sources) : random.shuffle(order);
    for (std::size_t block = first; block < end; ++block) {
      for (std::size_t at = 0; at < order.size(); ++at) {
        shuffled.row(blocks_[block][at]) = matrix.row(blocks_[sources[block - first]][order[at]]);
      }
    }
  }
  return shuffled;
}

Vector Shuffles::p_values(const Vector& observed,
                          const std::function<Vector(Index draw)>& statistics) const {
  constexpr double kTie = 1e-9;
  Stage stage("permutations", options_.permutations);
  const auto counts = parallel_sum<Vector>(
      options_.permutations, Vector::Zero(observed.size()), [&](Vector& total, Index draw) {
        total.array() += (statistics(draw).array() >= observed.array() - kTie).cast<double>();
        stage.advance();
      });
  return (counts.array() + 1) / static_cast<double>(options_.permutations + 1);
}

Matrix without_span(Matrix matrix, const Matrix& basis) {
  if (basis.cols() > 0) {
    multiply<double>(basis, Op::plain, product_tn(basis, matrix), Op::plain, matrix, -1, 1);
  }
  return matrix;
}

}  // namespace viewfold
