#include "spectral/eigenproblem.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "linalg/factor.hpp"
#include "linalg/large.hpp"
#include "spectral/shrinkage.hpp"

namespace viewfold {
namespace {

/// The Cholesky factors of the diagonal blocks of B. There are none when B is a multiple of I.
struct Whitening {
  std::vector<Range> ranges;
  std::vector<Matrix> factors;
  std::vector<double> shrinkage;
};

Whitening whitening_for(const RowSpace& space, const Eigenproblem& problem) {
  Whitening result;
  if (!problem.constraint) {
    return result;
  }
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    result.factors.push_back(problem.constraint(m));
    result.ranges.push_back(space.columns(m));
  }
  result.shrinkage = shrink_constraints(space, result.factors, problem.shrinkage);
  if (problem.coupling.size() > 0) {
    Matrix whole = evaluated(problem.coupling);
    for (std::size_t m = 0; m < space.view_count(); ++m) {
      space.block(whole, m, m) += result.factors[m];
    }
    result.factors.resize(1);
    result.factors.front() = std::move(whole);
    result.ranges = {{0, space.width()}};
  }
  parallel_for(std::ssize(result.factors), [&](Index m) {
    result.factors[m] = constraint_factor(std::move(result.factors[m]));
  });
  return result;
}

/// With two views and no diagonal blocks the eigenvectors are pairs of singular vectors, which
/// cost an eighth as much.
Eigenpairs from_cross_block(Matrix cross, const Whitening& whitening, Index count) {
  if (!whitening.factors.empty()) {
    solve_left(whitening.factors[0], Op::plain, cross);
    solve_right(whitening.factors[1], Op::transpose, cross);
  }
  const Svd svd = leading_svd(cross, count);
  Eigenpairs pairs{svd.values, Matrix(cross.rows() + cross.cols(), count)};
  pairs.vectors << svd.left, svd.right;
  pairs.vectors /= std::numbers::sqrt2;
  return pairs;
}

Eigenpairs from_whole_matrix(Matrix objective, const Whitening& whitening, Index count) {
  // Only the lower triangle is read.
  for (std::size_t m = 0; m < whitening.factors.size(); ++m) {
    const Range own = whitening.ranges[m];
    solve_left(whitening.factors[m], Op::plain,
               objective.block(own.first, 0, own.count, own.end()));
    solve_right(whitening.factors[m], Op::transpose,
                objective.block(own.first, own.first, objective.rows() - own.first, own.count));
  }
  return leading_eigenpairs(std::move(objective), count);
}

/// The eigenvectors lie in the span of the factor's few rows, so the problem is solved there.
Eigenpairs from_factor(Matrix factor, bool cross_only, const Whitening& whitening, Index count) {
  std::vector<Matrix> bases(whitening.ranges.size());
  const auto own = [&](Index m) {
    return factor.middleCols(whitening.ranges[m].first, whitening.ranges[m].count);
  };
  std::vector<Index> widths(bases.size());
  parallel_for(std::ssize(bases), [&](Index m) {
    solve_right(whitening.factors[m], Op::transpose, own(m));
    bases[m] = own(m).rows() < own(m).cols() ? orthonormal_columns(own(m).transpose())
                                             : Matrix::Identity(own(m).cols(), own(m).cols());
    widths[m] = bases[m].cols();
  });
  const std::vector<Range> parts = side_by_side(widths);
  Matrix reduced(factor.rows(), parts.back().end());
  for (Index m = 0; m < std::ssize(parts); ++m) {
    reduced.middleCols(parts[m].first, parts[m].count) = product(own(m), bases[m]);
  }
  Matrix objective = gram(reduced);
  for (Index m = 0; cross_only && m < std::ssize(parts); ++m) {
    objective.block(parts[m].first, parts[m].first, parts[m].count, parts[m].count).setZero();
  }
  const Eigenpairs small = leading_eigenpairs(std::move(objective), count);
  Eigenpairs pairs{small.values, Matrix(factor.cols(), count)};
  for (Index m = 0; m < std::ssize(parts); ++m) {
    pairs.vectors.middleRows(whitening.ranges[m].first, whitening.ranges[m].count) =
        product(bases[m], small.vectors.middleRows(parts[m].first, parts[m].count));
  }
  return pairs;
}

Eigenpairs whitened_pairs(const RowSpace& space, const Eigenproblem& problem,
                          const Whitening& whitening, Index count) {
  if (problem.factor.size() > 0) {
    return from_factor(problem.factor, false, whitening, count);
  }
  if (problem.cross_factor.size() > 0) {
    return from_factor(problem.cross_factor, true, whitening, count);
  }
  return space.view_count() == 2 && !problem.diagonal
             ? from_cross_block(problem.cross(0, 1), whitening, count)
             : from_whole_matrix(space.assemble(problem.diagonal, problem.cross), whitening, count);
}

void unwhiten(Matrix& directions, const Whitening& whitening) {
  for (std::size_t m = 0; m < whitening.factors.size(); ++m) {
    solve_left(whitening.factors[m], Op::transpose,
               directions.middleRows(whitening.ranges[m].first, whitening.ranges[m].count));
  }
}

}  // namespace

Eigenpairs canonical_pairs(const Matrix& gram, const std::vector<Range>& columns,
                           std::vector<Matrix> factors, Index count) {
  const Whitening whitening{.ranges = columns, .factors = std::move(factors)};
  Eigenpairs pairs;
  if (columns.size() == 2) {
    pairs =
        from_cross_block(gram.topRightCorner(columns[0].count, columns[1].count), whitening, count);
  } else {
    Matrix between = gram;
    for (const Range& own : columns) {
      between.block(own.first, own.first, own.count, own.count).setZero();
    }
    pairs = from_whole_matrix(std::move(between), whitening, count);
  }
  unwhiten(pairs.vectors, whitening);
  return pairs;
}

Solution solve(const RowSpace& space, const Eigenproblem& problem, const Components& components) {
  // The spectrum may tighten the bound, and a refusal should state the tight one.
  const bool too_many = !problem.keep_negative && components.bound > 0 &&
                        components.asked.value_or(0) > components.bound;
  Index count = too_many ? components.bound : components.count();
  const Whitening whitening = whitening_for(space, problem);
  const Eigenpairs pairs = whitened_pairs(space, problem, whitening, count);
  if (!problem.keep_negative) {
    constexpr double kNull = 1e-9;
    const Index found = (pairs.values.array() > kNull * std::abs(pairs.values(0))).count();
    if (found < count || too_many) {
      count = components.within(found, "the number of directions that the views share").count();
    }
  }

  Matrix directions = pairs.vectors.leftCols(count);
  unwhiten(directions, whitening);
  const auto views = static_cast<double>(space.view_count());
  directions *= std::sqrt(problem.constraint ? views * space.rows() : views);
  Solution solution = space.solution(directions);
  solution.summary.shrinkage = whitening.shrinkage;
  return solution;
}

RowSpace::DiagonalBlock total_scatter(const RowSpace& space) {
  return diagonal_of(space, space.gram());
}

RowSpace::DiagonalBlock diagonal_of(const RowSpace& space, const Matrix& matrix) {
  return [&](std::size_t m) { return evaluated(space.block(matrix, m, m)); };
}

RowSpace::CrossBlock cross_of(const RowSpace& space, const Matrix& matrix) {
  return [&](std::size_t m, std::size_t v) { return evaluated(space.block(matrix, m, v)); };
}

Components paired_components(const RowSpace& space, std::optional<Index> asked, Index preferred) {
  Index largest = 0;
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    largest = std::max(largest, space.rank(m));
  }
  return Components{asked, preferred, space.width() - largest,
                    space.view_count() == 2 ? "the smaller rank of the two views"
                                            : "the summed ranks of all views but the largest"}
      .within(space.data().rows() - 1, "one less than the number of rows");
}

Components joint_components(const RowSpace& space, std::optional<Index> asked) {
  return Components{asked, kUsualComponents, space.width(), "the summed ranks of the views"}.within(
      space.data().rows() - 1, "one less than the number of rows");
}

Components local_class_components(const RowSpace& space, std::optional<Index> asked) {
  return paired_components(space, asked, std::max<Index>(space.class_counts().size() - 1, 10));
}

Components class_components(const TrainingSet& data, std::optional<Index> asked) {
  const Index most = data.labels().class_count() - 1;
  return {asked, most, most, "one less than the number of classes"};
}

Components class_components(const RowSpace& space, std::optional<Index> asked) {
  return class_components(space.data(), asked)
      .within(space.width(), "the summed ranks of the views");
}

}  // namespace viewfold
