#include "training/concatenation.hpp"

#include <optional>

#include "base/fail.hpp"
#include "base/system.hpp"
#include "linalg/aligned.hpp"
#include "linalg/large.hpp"
#include "training/training_set.hpp"

namespace viewfold {

namespace {

/// A matrix whose rows are padded with zeros to whole cache lines, and start on one. A sparse
/// product visits them at random, so each line that a row straddles costs a fetch.
template <class T>
class Lines {
 public:
  Lines(Index rows, Index cols)
      : rows_(rows),
        cols_(cols),
        padded_(kPerLine * ceil_div(cols, kPerLine)),
        numbers_(allocate_aligned<T>(rows * padded_)) {
    advise_huge_pages(numbers_.get(), sizeof(T) * rows * padded_);
    whole().setZero();
  }
  explicit Lines(const ConstBlock& values) : Lines(values.rows(), values.cols()) {
    whole().leftCols(cols_) = values.cast<T>();
  }

  [[nodiscard]] Eigen::Map<MatrixOf<T>> whole() const { return {numbers_.get(), rows_, padded_}; }
  void add_to(Block total) const { total += whole().leftCols(cols_).template cast<double>(); }

 private:
  static constexpr Index kPerLine = 64 / sizeof(T);

  Index rows_;
  Index cols_;
  Index padded_;
  Aligned<T> numbers_;
};

Matrix single_projection(const ScaledView& view, ConstBlock weights) {
  Lines<float> scores(view.rows(), weights.cols());
  view.project<float>(view.all_rows(), Lines<float>(weights).whole(), scores.whole());
  Matrix result = zeros(view.rows(), weights.cols());
  scores.add_to(result);
  return result;
}

void single_back_projection(const ScaledView& view, ConstBlock scores, Block out) {
  constexpr Index kEntriesPerColumn = 100;  // of a part, so that its own total costs little
  const Index parts = std::clamp<Index>(
      std::ssize(view.sparse()->entries.values) / (kEntriesPerColumn * view.cols()), 1, 8);
  std::vector<std::optional<Lines<float>>> totals(parts);
  parallel_for(parts, [&](Index part) {
    const Range rows = even_part(view.rows(), parts, part);
    view.back_project<float>(rows, Lines<float>(scores.middleRows(rows.first, rows.count)).whole(),
                             totals[part].emplace(view.cols(), scores.cols()).whole());
  });
  out.setZero();
  for (const auto& total : totals) {
    if (total) {
      total->add_to(out);
    }
  }
}

template <class T>
void add_kernel_product(const ScaledView& view, ConstBlock scores, Block total) {
  Lines<T> own(scores);
  Lines<T> weights(view.cols(), scores.cols());
  view.back_project<T>(view.all_rows(), own.whole(), weights.whole());
  view.project<T>(view.all_rows(), weights.whole(), own.whole());
  own.add_to(total);
}

}  // namespace

Concatenation::Concatenation(std::vector<ScaledView> views, bool single)
    : views_(std::move(views)), columns_(columns_of(views_)), single_(single) {}

Matrix Concatenation::project(ConstBlock weights) const {
  std::vector<Matrix> scores(views_.size());
  parallel_for(std::ssize(views_), [&](Index m) {
    const auto own = weights.middleRows(columns_[m].first, columns_[m].count);
    scores[m] = single_ && views_[m].sparse() != nullptr ? single_projection(views_[m], own)
                                                         : views_[m].project(own);
  });
  for (std::size_t m = 1; m < scores.size(); ++m) {
    scores.front() += scores[m];
  }
  return std::move(scores.front());
}

Matrix Concatenation::back_project(ConstBlock scores) const {
  Matrix weights = large_matrix(columns_.back().end(), scores.cols());
  parallel_for(std::ssize(views_), [&](Index m) {
    auto own = weights.middleRows(columns_[m].first, columns_[m].count);
    if (single_ && views_[m].sparse() != nullptr) {
      single_back_projection(views_[m], scores, own);
    } else {
      own = views_[m].back_projection(views_[m].all_rows(), scores);
    }
  });
  return weights;
}

Matrix Concatenation::kernel_times(ConstBlock scores) const {
  Matrix images = zeros(scores.rows(), scores.cols());
  parallel_for(ceil_div(scores.cols(), kPanel), [&](Index panel) {
    const Index first = panel * kPanel;
    const Index count = std::min(kPanel, scores.cols() - first);
    for (const ScaledView& view : views_) {
      (single_ ? add_kernel_product<float>
               : add_kernel_product<double>)(view, scores.middleCols(first, count),
                                             images.middleCols(first, count));
    }
  });
  return images;
}

Matrix Concatenation::outer_gram() const {
  const auto count = static_cast<double>(rows());
  require_memory(3 * 8 * count * count, fmt::format("the row space of {} rows", rows()));
  Matrix total = views_.front().outer_gram(false);
  for (std::size_t m = 1; m < views_.size(); ++m) {
    total += views_[m].outer_gram(false);
  }
  return total;
}

std::vector<Matrix> Concatenation::cut(ConstBlock weights) const {
  std::vector<Matrix> parts;
  for (const Range& own : columns_) {
    parts.emplace_back(weights.middleRows(own.first, own.count));
  }
  return parts;
}

}  // namespace viewfold
