#pragma once

#include <cstdint>
#include <vector>

#include "data/scaled_view.hpp"
#include "graph/neighbours.hpp"

namespace viewfold {

/// Squared distances estimated by float32 products are wrong by at most this times the sum of the
/// two squared lengths. It is twice the textbook bound, which also covers the tolerance for ties.
double distance_error_bound(Index dimensions);

/// A squared distance this small, relative to the query's squared length, counts as zero.
inline constexpr double kZeroDistance = 1e-18;

void require_neighbour_memory(Index rows, Index k);

/// Distances from one query, each with its row.
using DistanceList = std::vector<std::pair<double, std::int32_t>>;

/// Keeps the k nearest of `found`, and those that tie with the k-th, nearest first. `floor` is the
/// distance that counts as zero.
void keep_nearest(DistanceList& found, Index k, double floor);

Neighbours to_neighbours(const std::vector<DistanceList>& by_row, Index reference_rows);

/// Joins what `search` finds among the members of each class, which it numbers from 0.
Neighbours search_each_class(const Labels& labels,
                             const std::function<Neighbours(const std::vector<Index>&)>& search);

/// For each query, the reference rows that could still be among its k nearest, judged by lower
/// bounds on their distances. Only those are ever measured exactly. Different queries may be served
/// from different threads.
class Candidates {
 public:
  /// One side of a search, with its rows in the order that the search uses.
  struct Side {
    const ScaledView* view;
    RowSet order;
    std::vector<float> squared_lengths;
  };

  Candidates(const Side& queries, const Side& reference, Index k);

  /// Per query, a lower bound above this rules a row out.
  [[nodiscard]] const float* limits() const { return limits_.data(); }

  /// Keeps the pair unless its bound rules it out. Both are positions in their side's order.
  void offer(Index query, Index reference, float lower_bound);

  /// The neighbours by original row numbers, with squared distances times `factor`.
  [[nodiscard]] Neighbours finish(double factor);

 private:
  struct Entry {
    float lower_bound;
    std::int32_t reference;
  };

  void update_limit(Index query);
  [[nodiscard]] DistanceList measure(Index query) const;

  const Side* queries_;
  const Side* reference_;
  Index k_;
  float error_;
  float longest_;                            // squared, of the reference rows
  std::vector<std::vector<Entry>> entries_;  // per query, by ascending bound
  std::vector<float> limits_;
};

}  // namespace viewfold
