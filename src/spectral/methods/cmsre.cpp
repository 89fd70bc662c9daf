#include <Eigen/Cholesky>
#include <cmath>

#include "spectral/eigenproblem.hpp"
#include "spectral/embedding.hpp"
#include "training/iterations.hpp"

namespace viewfold {
namespace {

/// Minimises r^T G r / 2 - b^T r over r >= 0 by Murty's least-index pivoting.
Vector nonnegative_minimum(const Matrix& gram, const Vector& b) {
  Vector free = Vector::Zero(b.size());
  Vector weights = free;
  for (Index pivots = 0; pivots < 50 * b.size(); ++pivots) {
    const Vector slopes = gram.lazyProduct(weights) - b;
    Index wrong = 0;
    while (wrong < b.size() && (free(wrong) > 0 ? weights(wrong) : slopes(wrong)) > -1e-12) {
      ++wrong;
    }
    if (wrong == b.size()) {
      break;
    }
    free(wrong) = 1 - free(wrong);
    Matrix system = free.asDiagonal() * gram * free.asDiagonal();
    system.diagonal().array() += 1 - free.array();
    weights = system.llt().solve(Vector(free.cwiseProduct(b)));
  }
  return weights.cwiseMax(0);
}

/// A non-negative lasso on rows of unit length. Where no neighbour helps, all count the same.
Vector sparse_weights(const Matrix& products, double sparsity) {
  constexpr double kRidge = 1e-3;  // makes the weights unique among collinear neighbours
  constexpr double kZero = 1e-20;
  const Index count = products.rows() - 1;
  const Vector units =
      (products.diagonal().array() > kZero).select(products.diagonal().array().rsqrt(), 0);
  Matrix cosines = units.asDiagonal() * products * units.asDiagonal();
  cosines.diagonal().array() += kRidge;
  const Vector own = cosines.col(count).head(count);
  const Vector weights = nonnegative_minimum(cosines.topLeftCorner(count, count),
                                             own.array() - (sparsity * own.cwiseAbs().maxCoeff()));
  return weights.sum() > 1e-9 ? weights : Vector::Ones(count);
}

Solution fit_cmsre(TrainingSet& data, const CmsreOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage);
  const Index count = joint_components(space, options.n_components).count();
  const RidgeMap regress(space, options.shrinkage);
  const std::vector<SymmetricOperator> errors = reconstruction_errors(
      data, options, false,
      [&](const Matrix& products) { return sparse_weights(products, options.sparsity); });
  // A view's sparse graph often falls into many parts, and its own eigenvectors are then arbitrary.
  // So all start from those of the sum.
  LowestVectors joint(data.rows(), count);
  const Eigenpairs start = joint.of_nonconstant([&](ConstBlock block) {
    Matrix image = Matrix::Zero(block.rows(), block.cols());
    for (const SymmetricOperator& error : errors) {
      image += error(block) / static_cast<double>(errors.size());
    }
    return image;
  });
  std::vector<LowestVectors> lowest(errors.size(), joint);
  std::vector<Matrix> embeddings(errors.size(), start.vectors);
  const auto coupled = [&](std::size_t m, ConstBlock block, double coupling) {
    Matrix image = errors[m](block);
    for (std::size_t v = 0; v < errors.size(); ++v) {
      if (v != m) {
        multiply<double>(embeddings[v], Op::plain, product_tn(embeddings[v], block), Op::plain,
                         image, -coupling, 1);
      }
    }
    return image;
  };
  const auto objective = [&] {
    double sum = 0;  // each pair comes twice
    for (std::size_t m = 0; m < errors.size(); ++m) {
      sum += coupled(m, embeddings[m], options.coupling / 2).cwiseProduct(embeddings[m]).sum();
    }
    return sum;
  };

  Summary summary{.shrinkage = regress.shrinkage()};
  // The alternation creeps on for hundreds of rounds, so they are a schedule.
  IterationCallback callback(summary, "cmsre", options.max_iter, kScheduleDone);
  callback.start(objective());
  while (callback.running()) {
    for (const Index m : turn_order(space)) {
      const auto own = [&](ConstBlock block) { return coupled(m, block, options.coupling); };
      embeddings[m] = lowest[m].of_nonconstant(own).vectors;
    }
    const double loss = objective();
    callback(loss, callback.change(loss) <= 1e-9 * std::abs(loss));
  }
  if (!std::ranges::all_of(lowest, &LowestVectors::converged)) {
    kEigenvectorsUnconverged.record_in(summary);
  }
  summary.evaluations = std::ssize(summary.loss_history);
  std::vector<Matrix> directions;
  for (std::size_t m = 0; m < errors.size(); ++m) {
    directions.emplace_back(regress(m, embeddings[m]) * std::sqrt(space.rows()));
  }
  Solution solution = space.solution(aligned_directions(space, directions));
  solution.summary = std::move(summary);
  return solution;
}

}  // namespace

void CmsreOptions::declare(OptionTable& table) {
  NeighbourhoodOptions::declare(table);
  table.add("coupling", coupling, "Weight of the agreement between the views' embeddings.")
      .at_least(0)
      .grid({0.005, 0.05, 0.5});
  table
      .add("sparsity", sparsity,
           "The L1 penalty on a row's weights, as a share of the one that would leave none.")
      .between(0, 0.99);
}

Method CmsreOptions::method() {
  Method cmsre = make_method(
      fit_cmsre,
      {.class_name = "CMSRE",
       .summary = "Keeps each view's sparse reconstructions, in embeddings that are made to agree.",
       .provenance = Provenance::reconstructed,
       .source = "From the outline of Wang, Peng and Fu, arXiv:1904.08499. The coupling, the "
                 "non-negative weights, the regression for new rows and the alignment are ours."});
  cmsre.nested = false;
  return cmsre;
}

}  // namespace viewfold
