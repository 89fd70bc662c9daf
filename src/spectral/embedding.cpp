#include "spectral/embedding.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "linalg/large.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/view_graphs.hpp"
#include "training/iterations.hpp"
#include "training/principal_axes.hpp"

namespace viewfold {
namespace {

Graph local_weights(const ScaledView& rows, Graph weights, bool centred,
                    const LocalWeights& weigh) {
  parallel_ranges(rows.rows(), 256, [&](Range part) {
    for (Index row = part.first; row < part.end(); ++row) {
      if (weights.starts[row] == weights.starts[row + 1]) {
        continue;
      }
      std::vector<Index> patch(weights.columns.begin() + weights.starts[row],
                               weights.columns.begin() + weights.starts[row + 1]);
      patch.push_back(row);
      Matrix points = rows.load(patch);
      if (centred) {
        points.rowwise() -= Eigen::RowVectorXd(points.bottomRows(1));
      }
      const Vector own = weigh(outer_gram(points));
      Eigen::Map<Vector>(weights.values.data() + weights.starts[row], own.size()) = own / own.sum();
    }
  });
  return weights;
}

}  // namespace

void NeighbourhoodOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
  add_neighbours(table, n_neighbors);
  add_probes(table, n_probes);
  table.add("max_iter", max_iter, "The most rounds of the alternation.").at_least(1);
}

const std::vector<Neighbours>& view_neighbours(TrainingSet& data,
                                               const NeighbourhoodOptions& options) {
  const NeighbourSearch search = NeighbourSearch::of(options);
  return data.cached<std::vector<Neighbours>>("neighbours", search.key(data), [&] {
    std::vector<Neighbours> found;
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      found.push_back(nearest_present(data, m, data.compact(m), search));
    }
    return found;
  });
}

Graph borrowed_rows(TrainingSet& data, const std::vector<Graph>& graphs, std::size_t m) {
  Graph sum = diagonal_graph(Vector::Zero(data.rows()));
  const std::vector<Index>& absent = data.holes(m).absent;
  if (absent.empty()) {
    return sum;
  }
  for (const Graph& graph : graphs) {
    sum = graph_sum(sum, graph);
  }
  Vector factors = Vector::Zero(data.rows());
  factors(absent) = data.presence()(absent, Eigen::all).rowwise().sum().cwiseInverse();
  for (Index row = 0; row < sum.rows(); ++row) {
    for (auto at = sum.starts[row]; at < sum.starts[row + 1]; ++at) {
      sum.values[at] *= factors(row);
    }
  }
  return sum;
}

std::vector<SymmetricOperator> reconstruction_errors(TrainingSet& data,
                                                     const NeighbourhoodOptions& options,
                                                     bool centred, const LocalWeights& weigh) {
  std::vector<Graph> weights;
  for (const Neighbours& neighbours : view_neighbours(data, options)) {
    weights.push_back(
        local_weights(data.compact(weights.size()), directed_graph(neighbours), centred, weigh));
  }
  std::vector<SymmetricOperator> errors;
  for (std::size_t m = 0; m < weights.size(); ++m) {
    const Graph residual = graph_sum(diagonal_graph(Vector::Ones(data.rows())),
                                     graph_sum(weights[m], borrowed_rows(data, weights, m)), -1);
    errors.emplace_back([residual, back = transposed(residual)](ConstBlock block) {
      return product(back, product(residual, block));
    });
  }
  return errors;
}

LowestVectors::LowestVectors(Index rows, Index count)
    : count_(count), block_(random_start(rows, krylov_width(count))) {}

Eigenpairs LowestVectors::of(const SymmetricOperator& apply) {
  constexpr Index kMostDense = 6000;
  const Index n = block_.rows();
  // Rows near a manifold of few dimensions have eigenvalues too close for a polynomial. It gets as
  // many products as a dense factorisation would cost.
  if (n <= kMostDense && shift_ == 0) {
    KrylovResult found =
        lowest_eigenpairs(apply, block_, count_, {.most_products = 60 + (n * n / 15000)});
    if (converged_ = found.converged; converged_) {
      return std::move(found.pairs);
    }
    shift_ = found.pairs.values(count_ - 1);
  }
  if (std::optional<Eigenpairs> found = shift_ > 0 ? by_inverse(apply) : std::nullopt) {
    return std::move(*found);
  }
  shift_ = 0;
  KrylovResult found = lowest_eigenpairs(apply, block_, count_);
  converged_ = found.converged;
  return std::move(found.pairs);
}

/// Shift and invert, with a shift that follows the highest wanted value. Nothing if the matrix is
/// not positive.
std::optional<Eigenpairs> LowestVectors::by_inverse(const SymmetricOperator& apply) {
  constexpr Index kColumns = 48;
  constexpr int kMostShifts = 5;
  const Index n = block_.rows();
  require_memory(2 * 8 * static_cast<double>(n * n), "the embedding");
  Matrix dense = large_matrix(n, n);
  parallel_ranges(n, kColumns, [&](Range part) {
    Matrix units = Matrix::Zero(n, part.count);
    units.middleRows(part.first, part.count).setIdentity();
    dense.middleCols(part.first, part.count) = apply(units);
  });
  const double least = 1e-10 * dense.diagonal().maxCoeff();
  KrylovResult found;
  for (int attempt = 0; attempt < kMostShifts && !found.converged; ++attempt) {
    const double added = std::max(shift_ / 10, least);
    Matrix shifted = evaluated(dense);
    shifted.diagonal().array() += added;
    const std::optional<Matrix> lower = cholesky(std::move(shifted));
    if (!lower) {
      return std::nullopt;
    }
    const auto invert = [&](Matrix block) {
      solve_cholesky(*lower, block);
      return block;
    };
    found = krylov_eigenpairs(invert, block_, count_, {.tolerance = 1e-7, .most_products = 20});
    found.pairs.values = found.pairs.values.array().inverse() - added;
    block_.leftCols(count_) = found.pairs.vectors;
    block_.rightCols(block_.cols() - count_) = random_start(n, block_.cols() - count_);
    shift_ = std::max(found.pairs.values(count_ - 1), least);
  }
  converged_ = found.converged;
  return std::move(found.pairs);
}

Eigenpairs LowestVectors::of_nonconstant(const SymmetricOperator& apply) {
  // Its eigenvalue moves from 0 to beyond the wanted ones, but no further than is needed, since a
  // higher ceiling slows the iteration. With weights that are shares, 4 is twice their mean.
  const auto rows = static_cast<double>(block_.rows());
  const double lift = 4 * block_.cols() >= block_.rows() ? 4 * rows : 4;
  return of([&](ConstBlock block) {
    Matrix image = apply(block);
    image.rowwise() += lift / rows * column_sums<double>(block);
    return image;
  });
}

Solution weighted_embedding(const RowSpace& space, const std::vector<SymmetricOperator>& matrices,
                            const MseOptions& options) {
  constexpr double kTolerance = 1e-4;  // of the weights
  const Index count = joint_components(space, options.n_components).count();
  const RidgeMap regress(space, options.shrinkage);
  LowestVectors lowest(space.data().rows(), count + 1);
  const auto views = std::ssize(matrices);
  Vector weights = Vector::Constant(views, 1 / static_cast<double>(views));
  Matrix embedding;
  Summary summary;
  const bool cut_short = options.max_iter < MseOptions().max_iter;
  IterationCallback callback(summary, "embedding", options.max_iter,
                             cut_short ? kReachedMaxIter : kScheduleDone);
  while (callback.running()) {
    const Vector factors = (weights / weights.maxCoeff()).array().pow(options.exponent);
    const auto mixed = [&](ConstBlock block) {
      Matrix image = factors(0) * matrices[0](block);
      for (Index m = 1; m < views; ++m) {
        image += factors(m) * matrices[m](block);
      }
      return image;
    };
    embedding = lowest.of(mixed).vectors.rightCols(count);
    Vector traces(views);
    for (Index m = 0; m < views; ++m) {
      traces(m) = std::max(matrices[m](embedding).cwiseProduct(embedding).sum(), 1e-12);
    }
    if (summary.loss_history.empty()) {
      callback.start(traces.dot(weights.array().pow(options.exponent).matrix()));
    }
    Vector next = (traces / traces.minCoeff()).array().pow(-1 / (options.exponent - 1));
    next /= next.sum();
    const double change = (next - weights).cwiseAbs().maxCoeff();
    weights = next;
    callback(traces.dot(weights.array().pow(options.exponent).matrix()), change <= kTolerance);
  }
  if (!lowest.converged()) {
    kEigenvectorsUnconverged.record_in(summary);
  }
  summary.evaluations = std::ssize(summary.loss_history);
  summary.view_weights = weights;
  summary.shrinkage = regress.shrinkage();
  Solution solution = regress.solution(embedding);
  solution.summary = std::move(summary);
  return solution;
}

}  // namespace viewfold
