#include "graph/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/fail.hpp"
#include "graph/screen.hpp"

namespace viewfold {
namespace {

constexpr double kRelativeTie = 1e-7;
constexpr float kUnderflow = 1e-30F;

}  // namespace

double distance_error_bound(Index dimensions) {
  return static_cast<double>(dimensions + 8) * std::numeric_limits<float>::epsilon();
}

void require_neighbour_memory(Index rows, Index k) {
  require_memory(48 * static_cast<double>(rows) * static_cast<double>(k),
                 fmt::format("finding {} neighbours of {} rows", k, rows));
}

void keep_nearest(DistanceList& found, Index k, double floor) {
  if (std::ssize(found) > k) {
    std::partial_sort(found.begin(), found.begin() + k, found.end());
    const double limit = (found[k - 1].first * (1 + kRelativeTie)) + floor;
    std::erase_if(found, [&](const auto& entry) { return entry.first > limit; });
  }
  std::sort(found.begin(), found.end());
  found.resize(std::min(std::ssize(found), k + kMostTies));
}

Neighbours to_neighbours(const std::vector<DistanceList>& by_row, Index reference_rows) {
  Neighbours result{.cols = reference_rows};
  for (const DistanceList& found : by_row) {
    result.starts.push_back(result.starts.back() + std::ssize(found));
  }
  result.columns.reserve(result.starts.back());
  result.values.reserve(result.starts.back());
  for (const DistanceList& found : by_row) {
    for (const auto& [distance, row] : found) {
      result.columns.push_back(row);
      result.values.push_back(distance);
    }
  }
  return result;
}

Neighbours search_each_class(const Labels& labels,
                             const std::function<Neighbours(const std::vector<Index>&)>& search) {
  const std::vector<std::vector<Index>> classes = labels.members();
  std::vector<DistanceList> by_row(labels.size());
  parallel_for(std::ssize(classes), [&](Index code) {
    const std::vector<Index>& members = classes[code];
    const Neighbours found = search(members);
    for (Index row = 0; row < found.rows(); ++row) {
      for (std::int64_t at = found.starts[row]; at < found.starts[row + 1]; ++at) {
        by_row[members[row]].emplace_back(found.values[at], members[found.columns[at]]);
      }
    }
  });
  return to_neighbours(by_row, labels.size());
}

Candidates::Candidates(const Side& queries, const Side& reference, Index k)
    : queries_(&queries),
      reference_(&reference),
      k_(std::min(k, reference.order.size())),
      error_(static_cast<float>(distance_error_bound(queries.view->cols()))),
      longest_(
          *std::max_element(reference.squared_lengths.begin(), reference.squared_lengths.end())) {
  const Index count = queries.order.size();
  require_neighbour_memory(count, k_);
  entries_.resize(count);
  limits_.assign(count + screen::strip_width(), std::numeric_limits<float>::max());
}

void Candidates::offer(Index query, Index reference, float lower_bound) {
  if (lower_bound > limits_[query]) {
    return;
  }
  std::vector<Entry>& entries = entries_[query];
  entries.reserve(k_ + 2);
  entries.emplace_back();
  auto place = entries.end() - 1;
  for (; place != entries.begin() && (place - 1)->lower_bound > lower_bound; --place) {
    *place = *(place - 1);
  }
  *place = {lower_bound, static_cast<std::int32_t>(reference)};
  if (std::ssize(entries) >= k_ && place < entries.begin() + k_) {
    update_limit(query);
  }
  if (std::ssize(entries) > 2 * (k_ + kMostTies)) {
    // The bounds cannot tell these rows apart, so measure them now rather than hold them all.
    const DistanceList measured = measure(query);
    entries.clear();
    for (const auto& [distance, row] : measured) {
      entries.push_back({static_cast<float>(distance), row});
    }
  }
}

void Candidates::update_limit(Index query) {
  std::vector<Entry>& entries = entries_[query];
  // Any k rows bound the k-th distance d from above, with an error that grows with their squared
  // lengths. Those are at most the longest, and at most twice the query's plus twice d.
  const float kth = entries[k_ - 1].lower_bound + kUnderflow;
  const float own = queries_->squared_lengths[query];
  float limit = kth + (2 * error_ * (own + longest_));
  if (4 * error_ < 1) {
    limit = std::min(limit, (kth + (6 * error_ * own)) / (1 - (4 * error_)));
  }
  limits_[query] = std::min(limits_[query], limit);
  while (entries.back().lower_bound > limits_[query]) {
    entries.pop_back();
  }
}

DistanceList Candidates::measure(Index query) const {
  const std::vector<Entry>& entries = entries_[query];
  std::vector<Index> rows(entries.size());
  std::transform(entries.begin(), entries.end(), rows.begin(),
                 [&](const Entry& entry) { return reference_->order[entry.reference]; });
  const Matrix own = queries_->view->load(queries_->order.part({query, 1}));
  const Matrix others = reference_->view->load(rows);
  DistanceList found;
  found.reserve(entries.size());
  for (Index at = 0; at < others.rows(); ++at) {
    found.emplace_back((others.row(at) - own).squaredNorm(), entries[at].reference);
  }
  keep_nearest(found, k_, kZeroDistance * own.squaredNorm());
  return found;
}

Neighbours Candidates::finish(double factor) {
  const Index count = queries_->order.size();
  std::vector<DistanceList> by_row(count);
  parallel_ranges(count, 256, [&](Range queries) {
    for (Index query = queries.first; query < queries.end(); ++query) {
      DistanceList found = measure(query);
      entries_[query] = std::vector<Entry>();
      for (auto& [distance, row] : found) {
        distance *= factor;
        row = static_cast<std::int32_t>(reference_->order[row]);
      }
      by_row[queries_->order[query]] = std::move(found);
    }
  });
  return to_neighbours(by_row, reference_->order.size());
}

}  // namespace viewfold
