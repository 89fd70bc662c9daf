#include "spectral/row_space.hpp"

#include <algorithm>

#include "linalg/large.hpp"
#include "linalg/products.hpp"
#include "spectral/rank.hpp"
#include "training/estimates.hpp"

namespace viewfold {
namespace {

ConstBlock part_of(const Matrix& matrix, Range rows, Range cols) {
  return matrix.block(rows.first, cols.first, rows.count, cols.count);
}

std::vector<ViewRank> find_ranks(TrainingSet& data, Cross cross) {
  const Matrix& gram = data.gram(cross);
  const bool single = data.moments(cross).single;
  const std::vector<Range> columns = data.compact_columns();
  std::vector<ViewRank> ranks(data.view_count());
  parallel_for(std::ssize(ranks), [&](Index m) {
    if (!data.is_wide(m)) {
      ranks[m] = rank_from_gram(part_of(gram, columns[m], columns[m]), single);
    }
  });
  const bool doubtful = std::any_of(ranks.begin(), ranks.end(),
                                    [](const ViewRank& rank) { return !rank.well_conditioned; });
  return doubtful && data.promote_moments() ? find_ranks(data, cross) : ranks;
}

std::string space_name(bool exact, Cross cross) {
  return std::string(exact ? "exact row space" : "row space") +
         (cross == Cross::used ? "" : " within views");
}

}  // namespace

const RowSpace& RowSpace::of(TrainingSet& data, const PerView& shrinkage, Cross cross) {
  const bool exact = data.has_rows() && needs_exact_moments(shrinkage);
  constexpr double kSquares = 5;
  require_squares(data, kSquares);
  const Cross held = data.moments(cross).cross;
  return data.cached<RowSpace>(space_name(exact, held), {},
                               [&] { return RowSpace(data, exact, held); });
}

RowSpace::RowSpace(TrainingSet& data, bool exact, Cross cross)
    : data_(&data), name_(space_name(exact, cross)) {
  std::vector<ViewRank> ranks = find_ranks(data, cross);
  const std::vector<Range> compact = data.compact_columns();
  bool second_pass = false;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    Frame frame{.rows = data.compact(m)};
    if (exact && !ranks[m].well_conditioned) {
      frame.rotation = graded_basis(frame.rows, part_of(data.gram(cross), compact[m], compact[m]));
      frame.rows = ScaledView(View(frame.rows.project(frame.rotation)));
      second_pass = true;
    } else {
      frame.basis = std::move(ranks[m].basis);
    }
    frames_.push_back(std::move(frame));
  }

  Views sources;
  std::vector<ScaledView> scaled;
  std::vector<Index> source_widths;
  std::vector<Index> widths;
  for (const Frame& frame : frames_) {
    sources.push_back(frame.rows.source());
    scaled.push_back(frame.rows);
    source_widths.push_back(frame.rows.cols());
    widths.push_back(frame.basis.size() > 0 ? frame.basis.cols() : frame.rows.cols());
  }
  columns_ = side_by_side(widths);
  gram_ = second_pass
              ? std::make_shared<const Matrix>(
                    Moments::of(sources, Moments::Precision::float64).gram(joined_scales(scaled)))
              : data.shared_gram(cross);
  if (widths != source_widths) {
    const std::vector<Range> from = side_by_side(source_widths);
    const auto rotated = [&](std::size_t m, std::size_t v) {
      return in_bases(m, part_of(gram(), from[m], from[v]), v);
    };
    gram_ = std::make_shared<const Matrix>(
        assemble([&](std::size_t m) { return rotated(m, m); }, rotated));
  }
}

Matrix RowSpace::gram(std::size_t m, std::size_t v) const { return evaluated(block(gram(), m, v)); }

Block RowSpace::block(Matrix& matrix, std::size_t m, std::size_t v) const {
  return matrix.block(columns_[m].first, columns_[v].first, rank(m), rank(v));
}

ConstBlock RowSpace::block(const Matrix& matrix, std::size_t m, std::size_t v) const {
  return part_of(matrix, columns_[m], columns_[v]);
}

Matrix RowSpace::in_basis(std::size_t m, Matrix product) const {
  return frames_[m].basis.size() > 0 ? product_tn(frames_[m].basis, product) : std::move(product);
}

Matrix RowSpace::in_bases(std::size_t m, Matrix product, std::size_t v) const {
  const Matrix& right = frames_[v].basis;
  return in_basis(m, right.size() > 0 ? viewfold::product(product, right) : std::move(product));
}

Matrix RowSpace::on_rows(std::size_t m, ConstBlock weights) const {
  return frames_[m].basis.size() > 0 ? product(frames_[m].basis, weights) : Matrix(weights);
}

Matrix RowSpace::through(std::size_t m, const Graph& graph, std::size_t v) const {
  const ScaledView& own = frames_[m].rows;
  return in_bases(
      m, m == v ? graph_scatter(own, graph) : graph_product(own, graph, frames_[v].rows), v);
}

Matrix RowSpace::through(const Graph& left, std::size_t m, const Graph& right,
                         std::size_t v) const {
  return in_bases(m, graph_product(left, frames_[m].rows, right, frames_[v].rows), v);
}

Matrix RowSpace::project(std::size_t m, ConstBlock weights) const {
  return frames_[m].rows.project(on_rows(m, weights));
}

Matrix RowSpace::back_project(std::size_t m, ConstBlock scores) const {
  return in_basis(m, frames_[m].rows.back_projection(frames_[m].rows.all_rows(), scores));
}

const Vector& RowSpace::class_counts() const {
  if (class_counts_.size() == 0) {
    class_counts_ = data_->class_counts();
  }
  return class_counts_;
}

const Matrix& RowSpace::class_sums() const {
  if (class_sums_.size() > 0) {
    return class_sums_;
  }
  Matrix sums(class_counts().size(), width());
  for (std::size_t m = 0; m < view_count(); ++m) {
    const Matrix own = data_->class_sums(m, frames_[m].rows);
    sums.middleCols(columns_[m].first, rank(m)) = in_basis(m, own.transpose()).transpose();
  }
  return class_sums_ = std::move(sums);
}

Matrix RowSpace::class_scatter(const Vector& weights) const {
  return viewfold::gram(weights.cwiseSqrt().asDiagonal() * class_sums());
}

Matrix RowSpace::weighted_by_class(std::size_t m, const Vector& weights, std::size_t v) const {
  // Weights that come from the sizes of balanced classes need no pass over the rows.
  return weights.minCoeff() == weights.maxCoeff()
             ? evaluated(weights(0) * block(gram(), m, v))
             : through(m, diagonal_graph(weights(data_->labels().codes)), v);
}

Matrix RowSpace::between_factor() const {
  return class_counts().cwiseInverse().cwiseSqrt().asDiagonal() * class_sums();
}

const Matrix& RowSpace::between_class() const {
  if (between_class_.size() == 0) {
    between_class_ = viewfold::gram(between_factor());
  }
  return between_class_;
}

Matrix RowSpace::within_class(std::size_t m) const {
  return within_scatter(gram(m, m), between_factor().middleCols(columns_[m].first, rank(m)));
}

Matrix within_scatter(Matrix total, ConstBlock between_factor) {
  multiply<double>(between_factor, Op::transpose, between_factor, Op::plain, total, -1, 1);
  return total;
}

Matrix RowSpace::assemble(const DiagonalBlock& diagonal, const CrossBlock& cross) const {
  Matrix result = zeros(width(), width());
  for (std::size_t m = 0; m < view_count(); ++m) {
    if (diagonal) {
      block(result, m, m) = diagonal(m);
    }
    for (std::size_t v = m + 1; cross && v < view_count(); ++v) {
      block(result, v, m) = cross(m, v).transpose();
    }
  }
  mirror_lower(result);
  return result;
}

Solution RowSpace::solution(const Matrix& directions) const {
  Solution result;
  for (std::size_t m = 0; m < view_count(); ++m) {
    Matrix weights = on_rows(m, directions.middleRows(columns_[m].first, rank(m)));
    if (frames_[m].rotation.size() > 0) {
      weights = product(frames_[m].rotation, weights);
    }
    result.add_compact(*data_, std::move(weights));
  }
  return result;
}

}  // namespace viewfold
