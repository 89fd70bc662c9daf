#include "multikernel/features.hpp"

#include <algorithm>

#include "linalg/large.hpp"
#include "linalg/products.hpp"
#include "model/kernel.hpp"

namespace viewfold {

template <class T>
void FeatureMap::load(RowSet rows, BlockOf<T> out) const {
  parallel_ranges(rows.size(), kFourierRows, [&](Range part) {
    if (frequencies.size() == 0) {
      view.load<T>(rows.part(part), out.middleRows(part.first, part.count));
    } else {
      out.middleRows(part.first, part.count) =
          fourier_features(view, rows.part(part), frequencies).cast<T>();
    }
  });
}

template void FeatureMap::load<float>(RowSet, BlockOf<float>) const;
template void FeatureMap::load<double>(RowSet, Block) const;

Matrix FeatureMap::kernel(const std::vector<Index>& rows) const {
  const auto count = static_cast<double>(rows.size());
  if (kept_kernel && rows == kept_rows) {
    return *kept_kernel;
  }
  if (frequencies.size() == 0 && std::ssize(rows) == view.rows()) {
    return view.outer_gram(false)(rows, rows);  // the view may be far larger than its kernel
  }
  if (frequencies.size() == 0) {
    return ScaledView(view.source().take_rows(rows), view.mean(), view.scale()).outer_gram(false);
  }
  const auto products = [&]<class T>(MatrixOf<T> features) -> Matrix {
    load<T>(rows, features);
    MatrixOf<T> lower = MatrixOf<T>::Zero(features.rows(), features.rows());
    lower_gram<T>(features, Op::plain, lower);
    return evaluated(lower.template cast<double>());
  };
  Matrix result = is_large_product(count * count * static_cast<double>(width()))
                      ? products(MatrixF(rows.size(), width()))
                      : products(Matrix(rows.size(), width()));
  mirror_lower(result);
  return result;
}

void FeatureMap::keep_kernel(const std::vector<Index>& rows) {
  kept_kernel = std::make_shared<const Matrix>(kernel(rows));
  kept_rows = rows;
}

Matrix FeatureMap::back_projection(const Matrix& scores) const {
  if (frequencies.size() == 0) {
    return view.back_projection(view.all_rows(), scores);
  }
  const Index blocks = ceil_div(view.rows(), kFourierRows);
  return parallel_sum<Matrix>(
      blocks, Matrix::Zero(width(), scores.cols()), [&](Matrix& total, Index block) {
        const Range rows = even_part(view.rows(), blocks, block);
        multiply<double>(fourier_features(view, rows, frequencies), Op::transpose,
                         scores.middleRows(rows.first, rows.count), Op::plain, total, 1, 1);
      });
}

Vector centring_shares(const Vector& roots, const Vector& factors) {
  const Vector shares = roots.cwiseAbs2().cwiseProduct(factors);
  return shares.sum() > 0 ? Vector(shares / shares.sum()) : shares;
}

double centre_kernel(Matrix& kernel, const Vector& roots, const Vector& factors) {
  const Vector shares = centring_shares(roots, factors);
  const Vector scales = roots.cwiseProduct(factors);
  const Vector means = product(kernel, Matrix(shares));
  const double grand = means.dot(shares);
  parallel_rows(kernel.rows(), kernel.cols(), [&](Range rows) {
    for (Index row = rows.first; row < rows.end(); ++row) {
      kernel.row(row) = ((kernel.row(row) - means.transpose()).array() + (grand - means(row))) *
                        scales.transpose().array() * scales(row);
    }
  });
  return scales.isZero(0) ? 0 : kernel.trace() / scales.squaredNorm();
}

}  // namespace viewfold
