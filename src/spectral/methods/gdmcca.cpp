
#include "model/termination.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/per_view.hpp"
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
  SourceOperator(const RowSpace& space, const GdmccaOptions& options)
      : space_(&space), regress_(space, options.shrinkage) {
    const Graph graph =
        scaled(mean_heat_graph(space.data(), NeighbourSearch::of(options)), options.gamma);
    penalty_ = laplacian(graph);
    penalty_diagonal_ = degrees(graph);
  }

  Matrix operator()(ConstBlock sources) const {
    std::vector<Matrix> fitted(space_->view_count());
    parallel_for(std::ssize(fitted),
                 [&](Index m) { fitted[m] = space_->project(m, regress_(m, sources)); });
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
  [[nodiscard]] const RidgeMap& regression() const { return regress_; }

 private:
  const RowSpace* space_;
  RidgeMap regress_;
  Graph penalty_;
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

  Solution solution = apply.regression().solution(sources.pairs.vectors);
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
