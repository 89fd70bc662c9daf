#include <algorithm>
#include <cmath>
#include <limits>
#include <list>
#include <mutex>

#include "base/fail.hpp"
#include "linalg/products.hpp"
#include "retrieval/aligned_rows.hpp"
#include "retrieval/score_tiles.hpp"
#include "viewfold/retrieval.hpp"

namespace viewfold {
namespace {

using score_tiles::kWidth;

constexpr Index kIndexRowsPerTask = 1024;
constexpr Index kQueriesPerTile = 4096;  // a tile of 1 MB stays in cache
constexpr Index kLeastHubQueries = 100;
constexpr float kUnreachable = std::numeric_limits<float>::infinity();

struct Hit {
  float score = -kUnreachable;
  Index row = 0;

  /// Better hits come first.
  bool operator<(const Hit& other) const {
    return score != other.score ? score > other.score : row < other.row;
  }
};

/// Each query's best hits so far, as a heap with the worst on top.
class BestHits {
 public:
  BestHits(Index queries, Index k) : k_(k), thresholds_(queries, -kUnreachable) {
    require_memory(2.0 * sizeof(Hit) * static_cast<double>(queries) * static_cast<double>(k),
                   fmt::format("{} results for each of {} queries", k, queries));
    hits_.resize(queries * k);
  }

  void offer(Index query, Hit hit) {
    const std::span<Hit> heap = of(query);
    if (hit < heap.front()) {
      std::pop_heap(heap.begin(), heap.end());
      heap.back() = hit;
      std::push_heap(heap.begin(), heap.end());
      thresholds_[query] = heap.front().score;
    }
  }

  std::span<Hit> of(Index query) { return std::span(hits_).subspan(query * k_, k_); }
  [[nodiscard]] const float* thresholds() const { return thresholds_.data(); }

 private:
  Index k_;
  std::vector<Hit> hits_;
  std::vector<float> thresholds_;
};

/// With zero rows added, up to `padded`.
MatrixF unit_embedding(const AlignedRows& rows, Range part, Index padded) {
  Matrix embedded = rows.embed(part);
  normalise_rows<double>(embedded, 0);
  MatrixF unit(padded, embedded.cols());
  unit.topRows(part.count) = embedded.cast<float>();
  unit.bottomRows(padded - part.count).setZero();
  return unit;
}

/// Offers the index rows `part` to the queries, of which the first has the number `first_query`.
void offer_block(const MatrixF& queries, Index first_query, const MatrixF& block, Range part,
                 float hubness, BestHits& best) {
  MatrixF tile(queries.rows(), kWidth);
  std::vector<score_tiles::Size> found(queries.rows());
  Eigen::Array<float, kWidth, 1> penalties;
  for (Index first = 0; first < part.count; first += kWidth) {
    multiply<float>(queries, Op::plain, block.middleRows(first, kWidth), Op::transpose, tile);
    penalties.setZero();
    if (hubness > 0) {
      score_tiles::mean_of_largest(tile.data(), tile.rows(), penalties.data());
      penalties *= hubness;
    }
    const Index width = std::min(kWidth, part.count - first);
    const float* thresholds = best.thresholds() + first_query;
    const Index count = score_tiles::rows_reaching(tile.data(), tile.rows(), penalties.data(),
                                                   thresholds, found.data());
    for (const Index query : std::span(found).first(count)) {
      for (Index col = 0; col < width; ++col) {
        if (const float score = tile(query, col) - penalties(col); score >= thresholds[query]) {
          best.offer(first_query + query, {score, part.first + first + col});
        }
      }
    }
  }
}

SearchResult merged_hits(std::list<BestHits>& lists, Index queries, Index k) {
  SearchResult result{MatrixOf<Index>(queries, k), MatrixF(queries, k)};
  parallel_ranges(queries, 256, [&](Range part) {
    for (Index query = part.first; query < part.end(); ++query) {
      std::vector<Hit> all;
      for (BestHits& list : lists) {
        all.insert(all.end(), list.of(query).begin(), list.of(query).end());
      }
      std::partial_sort(all.begin(), all.begin() + k, all.end());
      for (Index at = 0; at < k; ++at) {
        result.rows(query, at) = all[at].row;
        result.scores(query, at) = all[at].score;
      }
    }
  });
  return result;
}

}  // namespace

SearchResult search(const Model& model, const Views& queries, const Views& index,
                    const SearchOptions& options, const Control& control) {
  const RunScope scope(control);
  const AlignedRows asking(model, queries);
  const AlignedRows indexed(model, index);
  if (options.k < 1 || options.k > indexed.count()) {
    fail("k must be from 1 to the {} rows of the index, not {}", indexed.count(), options.k);
  }
  if (std::isnan(options.hubness) || options.hubness < 0 || options.hubness > 1) {
    fail("hubness must be from 0 to 1, not {}", options.hubness);
  }
  const auto hubness = static_cast<float>(asking.count() < kLeastHubQueries ? 0 : options.hubness);
  Stage stage("search", indexed.count());
  const Index parts = ceil_div(asking.count(), kQueriesPerTile);
  std::vector<MatrixF> embedded(parts);
  parallel_for(parts, [&](Index part) {
    const Range own = even_part(asking.count(), parts, part);
    embedded[part] = unit_embedding(asking, own, own.count);
  });

  // A task borrows a list that no other is using. Hits have a total order, so the result does not
  // depend on which list took which.
  std::list<BestHits> idle;
  std::mutex mutex;
  parallel_ranges(indexed.count(), kIndexRowsPerTask, [&](Range rows) {
    const MatrixF block = unit_embedding(indexed, rows, ceil_div(rows.count, kWidth) * kWidth);
    std::list<BestHits> own;
    if (const std::scoped_lock lock(mutex); !idle.empty()) {
      own.splice(own.end(), idle, idle.begin());
    }
    BestHits& best = own.empty() ? own.emplace_back(asking.count(), options.k) : own.front();
    for (Index part = 0; part < parts; ++part) {
      offer_block(embedded[part], even_part(asking.count(), parts, part).first, block, rows,
                  hubness, best);
    }
    stage.advance(rows.count);
    const std::scoped_lock lock(mutex);
    idle.splice(idle.end(), own);
  });
  return merged_hits(idle, asking.count(), options.k);
}

}  // namespace viewfold
