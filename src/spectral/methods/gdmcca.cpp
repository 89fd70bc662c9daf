#include <cmath>

#include "model/termination.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/shrinkage.hpp"
#include "spectral/view_graphs.hpp"
#include "training/principal_axes.hpp"
#include "viewfold/methods/unsupervised.hpp"

namespace viewfold {
namespace {

constexpr Index kLargestDirect = 1000;

/// C = sum_m X_m B_m^-1 X_m^T - gamma L over the samples. With a ridge in B_m the primal and the
/// dual are the same matrix, and the row space is whichever of the two is smaller.
class SourceOperator {
 public:
  SourceOperator(const RowSpace& space, const GdmccaOptions& options) : space_(&space) {
    const Graph graph =
        scaled(mean_heat_graph(space.data(), NeighbourSearch::of(options)), options.gamma);
    penalty_ = laplacian(graph);
    penalty_diagonal_ = degrees(graph);
    for (std::size_t m = 0; m < space.view_count(); ++m) {
      factors_.push_back(space.gram(m, m));
    }
    shrinkage_ = shrink_constraints(space, factors_, options.shrinkage);
    parallel_for(std::ssize(factors_),
                 [&](Index m) { factors_[m] = constraint_factor(std::move(factors_[m])); });
  }

  /// P_m = B_m^-1 X_m^T F
  [[nodiscard]] Matrix regress(std::size_t m, ConstBlock sources) const {
    Matrix weights = space_->back_project(m, sources);
    solve_cholesky(factors_[m], weights);
    return weights;
  }

  Matrix operator()(ConstBlock sources) const {
    std::vector<Matrix> fitted(factors_.size());
    parallel_for(std::ssize(fitted),
                 [&](Index m) { fitted[m] = space_->project(m, regress(m, sources)); });
    Matrix result = -product(penalty_, sources);
    for (const Matrix& own : fitted) {
      result += own;
    }
    // The constant vector has eigenvalue 0, which could outrank real sources; send it to the end.
    // No eigenvalue of the penalty exceeds twice its largest degree.
    result.rowwise() -=
        (1 + (2 * penalty_diagonal_.maxCoeff())) / space_->rows() * column_sums<double>(sources);
    return result;
  }

  [[nodiscard]] const Vector& penalty_diagonal() const { return penalty_diagonal_; }
  [[nodiscard]] const std::vector<double>& shrinkage() const { return shrinkage_; }

 private:
  const RowSpace* space_;
  Graph penalty_;
  std::vector<Matrix> factors_;
  std::vector<double> shrinkage_;
  Vector penalty_diagonal_;
};

Solution fit_gdmcca(TrainingSet& data, const GdmccaOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  const Index count = joint_components(space, options.n_components).count();
  const SourceOperator apply(space, options);
  const Index n = data.rows();
  const KrylovResult sources =
      n <= std::max(kLargestDirect, 8 * krylov_width(count))
          ? KrylovResult{leading_eigenpairs(apply(Matrix::Identity(n, n)), count), true}
          : krylov_eigenpairs(std::cref(apply), random_start(n, krylov_width(count)), count,
                              {.tolerance = 1e-7, .preconditioner = apply.penalty_diagonal()});

  Matrix directions(space.width(), count);
  for (std::size_t m = 0; m < space.view_count(); ++m) {
    directions.middleRows(space.columns(m).first, space.rank(m)) =
        apply.regress(m, sources.pairs.vectors) * std::sqrt(space.rows());
  }
  Solution solution = space.solution(directions);
  solution.summary.shrinkage = apply.shrinkage();
  if (!sources.converged) {
    kEigenvectorsUnconverged.record_in(solution.summary);
  }
  return solution;
}

}  // namespace

void GdmccaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
  add_neighbours(table, n_neighbors);
  add_probes(table, n_probes);
  table.add("gamma", gamma, "Weight of the graph penalty on the common sources.")
      .at_least(0)
      .grid({0.001, 0.01, 0.1, 1.0, 10.0});
}

Method GdmccaOptions::method() {
  return make_method(
      fit_gdmcca,
      {.class_name = "GDMCCA",
       .summary = "Multi-view CCA whose common sources are smooth on a graph; primal and dual.",
       .source = "Chen, Wang and Giannakis 2019, arXiv:1811.12345; the default graph is ours"});
}

}  // namespace viewfold
