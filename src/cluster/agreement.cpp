#include "cluster/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "base/parallel.hpp"

namespace viewfold {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The Hungarian method by shortest augmenting paths. Column `size` is a spare that each new row
/// starts from.
class Assignment {
 public:
  explicit Assignment(const Matrix& gains)
      : gains_(gains),
        size_(gains.rows()),
        row_price_(Vector::Zero(size_)),
        col_price_(Vector::Zero(size_ + 1)),
        row_of_(size_ + 1, -1) {}

  double solve() {
    for (Index row = 0; row < size_; ++row) {
      checkpoint();
      add(row);
    }
    double total = 0;
    for (Index col = 0; col < size_; ++col) {
      total += gains_(row_of_[col], col);
    }
    return total;
  }

 private:
  void add(Index new_row) {
    slack_ = Vector::Constant(size_ + 1, kInfinity);
    came_from_.assign(size_ + 1, size_);
    visited_.assign(size_ + 1, false);
    Index col = size_;
    row_of_[col] = new_row;
    while (row_of_[col] >= 0) {
      col = visit(col);
    }
    for (; col != size_; col = came_from_[col]) {
      row_of_[col] = row_of_[came_from_[col]];
    }
  }

  /// Returns the cheapest column not yet visited, and moves the prices so that it costs nothing.
  Index visit(Index from) {
    visited_[from] = true;
    const Index row = row_of_[from];
    Index next = -1;
    for (Index col = 0; col < size_; ++col) {
      if (visited_[col]) {
        continue;
      }
      const double cost = -gains_(row, col) - row_price_[row] - col_price_[col];
      if (cost < slack_[col]) {
        slack_[col] = cost;
        came_from_[col] = from;
      }
      next = next < 0 || slack_[col] < slack_[next] ? col : next;
    }
    const double step = slack_[next];
    for (Index col = 0; col <= size_; ++col) {
      if (visited_[col]) {
        row_price_[row_of_[col]] += step;
        col_price_[col] -= step;
      } else {
        slack_[col] -= step;
      }
    }
    return next;
  }

  const Matrix& gains_;
  Index size_;
  Vector row_price_;
  Vector col_price_;
  std::vector<Index> row_of_;
  Vector slack_;
  std::vector<Index> came_from_;
  std::vector<bool> visited_;
};

double entropy(const Matrix& counts) {
  const double total = counts.sum();
  double sum = 0;
  for (const double count : counts.reshaped<Eigen::RowMajor>()) {
    sum -= count > 0 ? count / total * std::log(count / total) : 0;
  }
  return sum;
}

/// Square, and without the rows that either side leaves unlabelled.
Matrix contingency(const Partition& a, const Partition& b) {
  const Index side = std::max(std::ranges::max(a), std::ranges::max(b)) + 1;
  require_memory(8.0 * static_cast<double>(side * side), "comparing clusters with classes");
  Matrix counts = Matrix::Zero(side, side);
  for (std::size_t row = 0; row < a.size(); ++row) {
    if (a[row] >= 0 && b[row] >= 0) {
      ++counts(a[row], b[row]);
    }
  }
  return counts;
}

}  // namespace

double best_assignment(const Matrix& gains) { return Assignment(gains).solve(); }

double adjusted_rand_index(const Partition& a, const Partition& b) {
  const Matrix counts = contingency(a, b);
  const auto pairs = [](const Matrix& sizes) { return (sizes.squaredNorm() - sizes.sum()) / 2; };
  const double in_a = pairs(counts.rowwise().sum());
  const double in_b = pairs(counts.colwise().sum());
  const double chance = in_a * in_b / pairs(Matrix::Constant(1, 1, counts.sum()));
  const double most = (in_a + in_b) / 2;
  return most > chance ? (pairs(counts) - chance) / (most - chance) : 1;
}

Agreement agreement(const Partition& clusters, const Labels& labels) {
  if (std::ssize(clusters) != labels.size() || labels.class_count() == 0) {
    fail("there are {} labels for the clusters of {} rows", labels.size(), clusters.size());
  }
  const Matrix counts = contingency(clusters, labels.codes);
  const double apart = entropy(counts.rowwise().sum()) + entropy(counts.colwise().sum());
  return {.accuracy = best_assignment(counts) / counts.sum(),
          .nmi = apart > 0 ? std::max(0.0, 2 * (apart - entropy(counts)) / apart) : 1.0};
}

}  // namespace viewfold
