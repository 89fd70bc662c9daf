#include "model/kernel.hpp"

#include <algorithm>

#include "linalg/large.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

// Below this, looking up each stored entry in the landmarks beats a dense product.
constexpr double kSparseEnough = 0.03;

void products_to_kernel(Block products, const Vector& row_squares, const Vector& col_squares,
                        double bandwidth) {
  parallel_rows(products.rows(), products.cols(), [&](Range rows) {
    for (Index row = rows.first; row < rows.end(); ++row) {
      auto own = products.row(row).array();
      own = ((2 * own) - (col_squares.array().transpose() + row_squares(row))) * (1 / bandwidth);
      simd::exp_of_negative(products.row(row).data(), products.cols());
    }
  });
}

}  // namespace

Matrix kernel_matrix(const ScaledView& rows, double bandwidth) {
  Matrix kernel = rows.outer_gram(false);
  const Vector squares = kernel.diagonal();
  products_to_kernel(kernel, squares, squares, bandwidth);
  return kernel;
}

LandmarkKernel::LandmarkKernel(ScaledView rows, const Matrix& basis, const Matrix& landmarks,
                               double bandwidth)
    : rows_(std::move(rows)),
      basis_(&basis),
      landmarks_(&landmarks),
      bandwidth_(bandwidth),
      landmark_squares_(landmarks.rowwise().squaredNorm()) {
  if (const auto* sparse = rows_.sparse();
      sparse != nullptr && basis.size() == 0 && density(sparse->entries) < kSparseEnough) {
    along_offset_ = landmarks * sparse->offset;
  }
}

Matrix LandmarkKernel::sparse_products(RowSet rows) const {
  Matrix products(landmarks_->rows(), rows.size());
  for (Index landmark = 0; landmark < products.rows(); ++landmark) {
    const double* values = landmarks_->row(landmark).data();
    for (Index row = 0; row < rows.size(); ++row) {
      const SparseMatrix& entries = rows_.sparse()->entries;
      double sum = -along_offset_(landmark);
      for (auto at = entries.starts[rows[row]]; at < entries.starts[rows[row] + 1]; ++at) {
        sum += entries.values[at] * values[entries.columns[at]];
      }
      products(landmark, row) = sum;
    }
  }
  return products.transpose();
}

void LandmarkKernel::visit(RowSet rows, const std::function<void(Range, Matrix&)>& use) const {
  // Few enough rows are dense at a time that a wide sparse view never is.
  constexpr Index kMostNumbers = Index{1} << 22;
  parallel_ranges(
      rows.size(), std::clamp<Index>(kMostNumbers / rows_.cols(), 1, 256), [&](Range part) {
        Matrix block = rows_.load(rows.part(part));
        if (basis_->size() > 0) {
          block = product(block, *basis_);
        }
        Matrix kernel = along_offset_.size() > 0 ? sparse_products(rows.part(part))
                                                 : product_nt(block, *landmarks_);
        products_to_kernel(kernel, block.rowwise().squaredNorm(), landmark_squares_, bandwidth_);
        use(part, kernel);
      });
}

Matrix fourier_features(const ScaledView& view, RowSet rows, const Matrix& frequencies) {
  const Index count = frequencies.cols();
  Matrix features(rows.size(), 2 * count);
  view.project<double>(rows, frequencies, features.leftCols(count));
  for (auto row : features.rowwise()) {
    simd::cos_and_sin(row.data(), row.data() + count, count);
  }
  return features;
}

}  // namespace viewfold
