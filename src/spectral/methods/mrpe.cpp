#include <Eigen/Cholesky>

#include "spectral/embedding.hpp"

namespace viewfold {
namespace {

/// As in locally linear embedding. Neighbours that all equal the row count the same.
Vector barycentric_weights(const Matrix& products) {
  constexpr double kRidge = 1e-3;
  constexpr double kSameRow = 1e-20;  // the views' rows have a mean squared length of about 1
  const Index count = products.rows() - 1;
  Matrix local = products.topLeftCorner(count, count);
  local.diagonal().array() += local.trace() > kSameRow ? kRidge * local.trace() : 1;
  return local.llt().solve(Vector::Ones(count));
}

Solution fit_mrpe(TrainingSet& data, const MrpeOptions& options) {
  const RowSpace& space = RowSpace::of(data, options.shrinkage, Cross::unused);
  return weighted_embedding(space, reconstruction_errors(data, options, true, barycentric_weights),
                            options);
}

}  // namespace

Method MrpeOptions::method() {
  Method mrpe = make_method(
      fit_mrpe,
      {.class_name = "MRPE",
       .summary = "Locally linear embedding of a learned mixture of the views.",
       .provenance = Provenance::reconstructed,
       .source = "From the abstract of Wang et al., doi:10.1007/s00500-019-04395-4. The view "
                 "weights, which are MSE's, and the regression for new rows are ours."});
  mrpe.nested = false;
  return mrpe;
}

}  // namespace viewfold
