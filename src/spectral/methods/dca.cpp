#include <cmath>

#include "base/fail.hpp"
#include "linalg/factor.hpp"
#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/supervised.hpp"

namespace viewfold {
namespace {

/// Directions along which the view's between-class scatter is the identity, largest first.
Matrix whiten_class_means(TrainingSet& data, std::size_t m) {
  const Index classes = data.labels().class_count();
  require_memory(
      4 * 8 * static_cast<double>(classes * data.view(m).cols()),
      fmt::format("whitening the means of {} classes in view '{}'", classes, data.name(m)));
  constexpr double kNull = 1e-3;  // the reference drops eigenvalues under 1e-6 of the largest
  const Svd svd = thin_svd(data.class_counts().cwiseSqrt().cwiseInverse().asDiagonal() *
                           data.class_sums(m, data.view(m)));
  const Index rank = (svd.values.array() > kNull * svd.values(0)).count();
  return svd.right.leftCols(rank) * svd.values.head(rank).cwiseInverse().asDiagonal();
}

/// (X_1 first)^T (X_2 second). From the rows it needs no moments, so the views may be of any width.
Matrix cross_of_scores(TrainingSet& data, ConstBlock first, ConstBlock second) {
  if (!data.has_rows()) {
    return product_tn(first,
                      product(data.gram().topRightCorner(first.rows(), second.rows()), second));
  }
  const Index blocks = ceil_div(data.rows(), 1024);
  return parallel_sum<Matrix>(
      blocks, Matrix::Zero(first.cols(), second.cols()), [&](Matrix& total, Index block) {
        const Range rows = even_part(data.rows(), blocks, block);
        Matrix left(rows.count, first.cols());
        Matrix right(rows.count, second.cols());
        data.view(0).project<double>(rows, first, left);
        data.view(1).project<double>(rows, second, right);
        multiply<double>(left, Op::transpose, right, Op::plain, total, 1, 1);
      });
}

Solution fit_dca(TrainingSet& data, const DcaOptions& options) {
  const Matrix first = whiten_class_means(data, 0);
  const Matrix second = whiten_class_means(data, 1);
  const Index rank = std::min(first.cols(), second.cols());
  const Svd svd = thin_svd(cross_of_scores(data, first.leftCols(rank), second.leftCols(rank)));
  constexpr double kNull = 1e-9;
  const Index count =
      class_components(data, options.n_components)
          .within((svd.values.array() > kNull).count(), "the rank of the class means")
          .count();
  const Vector lengths = (static_cast<double>(data.rows()) / svd.values.head(count).array()).sqrt();
  return {.weights = {
              product(first.leftCols(rank), svd.left.leftCols(count) * lengths.asDiagonal()),
              product(second.leftCols(rank), svd.right.leftCols(count) * lengths.asDiagonal())}};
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
