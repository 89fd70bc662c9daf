#include <cmath>

#include "linalg/factor.hpp"
#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

/// Directions along which the view's between-class scatter is the identity, largest first.
Matrix whiten_class_means(const RowSpace& space, std::size_t m) {
  constexpr double kNull = 1e-3;  // the reference drops eigenvalues under 1e-6 of the largest
  const Svd svd = thin_svd(space.class_counts().cwiseSqrt().cwiseInverse().asDiagonal() *
                           space.class_sums().middleCols(space.columns(m).first, space.rank(m)));
  const Index rank = (svd.values.array() > kNull * svd.values(0)).count();
  return svd.right.leftCols(rank) * svd.values.head(rank).cwiseInverse().asDiagonal();
}

Solution fit_dca(TrainingSet& data, const DcaOptions& options) {
  const RowSpace& space = RowSpace::of(data);
  const Matrix first = whiten_class_means(space, 0);
  const Matrix second = whiten_class_means(space, 1);
  const Index rank = std::min(first.cols(), second.cols());
  const Svd svd =
      thin_svd(product_tn(first.leftCols(rank), product(space.gram(0, 1), second.leftCols(rank))));
  constexpr double kNull = 1e-9;
  const Index count =
      class_components(space, options.n_components)
          .within((svd.values.array() > kNull).count(), "the rank of the class means")
          .count();
  Matrix directions(space.width(), count);
  directions << product(first.leftCols(rank), svd.left.leftCols(count)),
      product(second.leftCols(rank), svd.right.leftCols(count));
  const Vector lengths = (space.rows() / svd.values.head(count).array()).sqrt();
  return space.solution(directions * lengths.asDiagonal());
}

}  // namespace

void DcaOptions::declare(OptionTable& table) {
  add_components(table, n_components, kClassComponentsHelp);
}

Method DcaOptions::method() {
  return make_method(fit_dca,
                     {.class_name = "DCA",
                      .summary = "Whitens each view's class means, then pairs the two views.",
                      .needs_labels = true,
                      .two_views_only = true,
                      .from_moments = true,
                      .source = "Haghighat, Abdel-Mottaleb and Alhalabi 2016"});
}

}  // namespace viewfold
