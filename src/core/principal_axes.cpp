#include "core/principal_axes.hpp"

#include "core/fail.hpp"
#include "core/random.hpp"

namespace viewfold {
namespace {

constexpr Index kLargestDirect = 3000;

/// The working views, side by side.
class Concatenation {
 public:
  explicit Concatenation(TrainingSet& data) {
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      views_.push_back(working_view(data, m));
    }
    columns_ = columns_of(views_);
  }

  [[nodiscard]] const std::vector<Range>& columns() const { return columns_; }

  [[nodiscard]] Matrix project(ConstBlock weights) const {
    Matrix scores = Matrix::Zero(views_.front().rows(), weights.cols());
    for (std::size_t m = 0; m < views_.size(); ++m) {
      scores += views_[m].project(weights.middleRows(columns_[m].first, columns_[m].count));
    }
    return scores;
  }

  [[nodiscard]] Matrix back_project(ConstBlock scores) const {
    Matrix weights(columns_.back().end(), scores.cols());
    for (std::size_t m = 0; m < views_.size(); ++m) {
      weights.middleRows(columns_[m].first, columns_[m].count) =
          views_[m].back_projection(views_[m].all_rows(), scores);
    }
    return weights;
  }

  [[nodiscard]] Matrix outer_gram() const {
    const auto rows = static_cast<double>(views_.front().rows());
    require_memory(3 * 8 * rows * rows, fmt::format("the row space of {} rows", rows));
    Matrix total = views_.front().outer_gram(false);
    for (std::size_t m = 1; m < views_.size(); ++m) {
      total += views_[m].outer_gram(false);
    }
    return total;
  }

 private:
  std::vector<ScaledView> views_;
  std::vector<Range> columns_;
};

Eigenpairs from_gram(TrainingSet& data, Index count) {
  Eigenpairs pairs = leading_eigenpairs(data.gram(), std::min(count, data.gram().rows()));
  constexpr double kFloat32Resolution = 1e-5;
  if (pairs.values.minCoeff() < kFloat32Resolution * pairs.values(0) && data.promote_moments()) {
    return from_gram(data, count);
  }
  return pairs;
}

}  // namespace

const ScaledView& working_view(TrainingSet& data, std::size_t m) {
  return data.rows() <= kLargestDirect ? data.compact(m) : data.view(m);
}

Matrix expand_working(TrainingSet& data, std::size_t m, Matrix weights) {
  return data.rows() <= kLargestDirect ? data.expand(m, std::move(weights)) : weights;
}

Matrix random_start(Index rows, Index cols) {
  Random random(0);
  return Matrix::NullaryExpr(rows, cols, [&] { return random.uniform() - 0.5; });
}

PrincipalAxes principal_axes(TrainingSet& data, Index count, const KrylovOptions& options) {
  Index width = 0;
  for (const View& view : data.views()) {
    width += view.cols();
  }
  const Index side = std::min(width, data.rows());
  count = std::min(count, side);
  const bool by_rows = data.has_rows() && data.rows() < width;
  const bool direct = side <= kLargestDirect || !data.has_rows() || 8 * krylov_width(count) > side;

  KrylovResult found{.converged = true};
  if (direct && !by_rows) {
    found.pairs = from_gram(data, count);  // first, as it also yields the scaling
  }
  const Concatenation all(data);
  if (direct && by_rows) {
    found.pairs = leading_eigenpairs(all.outer_gram(), count);
  } else if (!direct) {
    constexpr Index kBlocksHeld = 16;
    require_memory(8.0 * static_cast<double>(krylov_width(count)) *
                       static_cast<double>((kBlocksHeld * side) + width + data.rows()),
                   fmt::format("finding {} principal axes", count));
    // Starting from random scores, not random weights, keeps the columns' order out of the result.
    const Matrix start = random_start(data.rows(), krylov_width(count));
    found = krylov_eigenpairs(
        [&](ConstBlock block) {
          return by_rows ? all.project(all.back_project(block))
                         : all.back_project(all.project(block));
        },
        by_rows ? start : all.back_project(start), count, options);
  }

  constexpr double kNull = 1e-12;
  const Index rank = (found.pairs.values.array() > kNull * found.pairs.values(0)).count();
  PrincipalAxes result{.squares = found.pairs.values.head(rank), .converged = found.converged};
  Matrix axes = found.pairs.vectors.leftCols(rank);
  if (by_rows) {
    axes = all.back_project(axes) * result.squares.cwiseSqrt().cwiseInverse().asDiagonal();
  }
  for (const Range& columns : all.columns()) {
    result.axes.emplace_back(axes.middleRows(columns.first, columns.count));
  }
  return result;
}

Matrix view_axes(const TrainingSet& data, std::size_t m, Index count) {
  View named = data.views()[m];
  named.name = data.name(m);
  TrainingSet alone({named}, {}, data.scaling());
  Matrix axes = expand_working(alone, 0, std::move(principal_axes(alone, count).axes.front()));
  fix_signs({&axes});
  return axes;
}

Reduced reduce_by_pca(TrainingSet& data, Index count) {
  Reduced reduced;
  Views scores;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    reduced.bases.push_back(view_axes(data, m, count));
    scores.emplace_back(data.view(m).project(reduced.bases.back()), data.name(m));
  }
  reduced.data =
      std::make_unique<TrainingSet>(std::move(scores), data.labels(), Scaling{Scale::none});
  return reduced;
}

}  // namespace viewfold
