#include <cmath>

#include "linalg/factor.hpp"
#include "linalg/large.hpp"
#include "spectral/eigenproblem.hpp"
#include "spectral/shrinkage.hpp"
#include "viewfold/methods/yardsticks.hpp"

namespace viewfold {
namespace {

Solution fit_lda(TrainingSet& data, const LdaOptions& options) {
  const RowSpace& space =
      RowSpace::of(data, options.shrinkage ? PerView{*options.shrinkage} : PerView{});
  const Components components = class_components(space, options.n_components);
  Index features = 0;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    features += data.feature_count(m);
  }
  Matrix means = space.between_factor();
  Matrix within = within_scatter(evaluated(space.gram()), means);
  const double shrinkage =
      shrink(within, options.shrinkage, data.scaling().is_textbook(0), space.rows(),
             static_cast<double>(features), space.gram().trace());
  const Matrix lower = constraint_factor(std::move(within));

  // The between-class scatter has a factor with a row per class, so this SVD is small.
  solve_right(lower, Op::transpose, means);
  const Svd svd = leading_svd(means, components.count());
  constexpr double kNull = 1e-9;
  const Index rank = (svd.values.array() > kNull * svd.values(0)).count();
  Matrix directions =
      svd.right.leftCols(components.within(rank, "the rank of the class means").count());
  solve_left(lower, Op::transpose, directions);
  Solution solution = space.solution(directions * std::sqrt(space.rows()));
  solution.summary.shrinkage.assign(data.view_count(), shrinkage);
  return solution;
}

}  // namespace

void LdaOptions::declare(OptionTable& table) {
  add_components(table, n_components, "one less than the number of classes");
  table
      .add("shrinkage", shrinkage,
           "How far the within-class scatter moves towards a multiple of the identity. 0 is the "
           "textbook method. auto is 0 with ten or more rows a column, and otherwise an estimate.")
      .between(0, 1)
      .grid({0.001, 0.01, 0.1, 0.3, 0.6, 0.9, 0.99});
}

Method LdaOptions::method() {
  return make_method(fit_lda,
                     {.class_name = "LDA",
                      .summary = "Shrunk linear discriminant analysis of the concatenated views.",
                      .needs_labels = true,
                      .yardstick = true,
                      .from_moments = true,
                      .source = "Fisher 1936"});
}

}  // namespace viewfold
