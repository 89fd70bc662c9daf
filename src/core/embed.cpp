#include "core/embed.hpp"

#include <algorithm>

#include "linalg/products.hpp"
#include "linalg/simd.hpp"

namespace viewfold {

Embedder::Embedder(const Model& model, std::size_t view, ScaledView rows)
    : model_(&model.views[view]),
      unit_rows_(model.unit_rows == UnitRows::views),
      zero_length_(model.zero_length),
      rows_(std::move(rows)) {
  const double work =
      static_cast<double>(rows_.rows()) * static_cast<double>(model_->weights.size());
  if (model_->landmarks.size() == 0 && use_float32(rows_.source(), work)) {
    single_weights_ = model_->weights.cast<float>();
  }
}

void Embedder::embed(RowSet rows, Block out) const {
  const ViewModel& model = *model_;
  if (model.weights.size() == 0) {
    rows_.load<double>(rows, out);
  } else if (model.landmarks.size() > 0) {
    parallel_ranges(rows.size(), kernel_block_rows(rows_.cols()), [&](Range part) {
      Matrix block = rows_.load(rows.part(part));
      if (model.basis.size() > 0) {
        block = product(block, model.basis);
      }
      block = gaussian_kernel(block, model.landmarks, model.bandwidth);
      block.rowwise() -= model.offset.transpose();
      multiply<double>(block, Op::plain, model.weights, Op::plain,
                       out.middleRows(part.first, part.count));
    });
  } else if (single_weights_.size() > 0) {
    MatrixF single(out.rows(), out.cols());
    rows_.project<float>(rows, single_weights_, single);
    out = single.cast<double>();
  } else {
    rows_.project<double>(rows, model.weights, out);
  }
  if (unit_rows_) {
    normalise_rows<double>(out, zero_length_);
  }
}

Matrix Embedder::embed(RowSet rows) const {
  Matrix out(rows.size(), model_->component_count());
  embed(rows, out);
  return out;
}

Index kernel_block_rows(Index cols) {
  constexpr Index kMostNumbers = Index{1} << 22;
  return std::clamp<Index>(kMostNumbers / cols, 1, 256);
}

Matrix gaussian_kernel(ConstBlock rows, ConstBlock landmarks, double bandwidth) {
  Matrix kernel(rows.rows(), landmarks.rows());
  multiply<double>(rows, Op::plain, landmarks, Op::transpose, kernel, 2 / bandwidth);
  const Vector landmark_terms = landmarks.rowwise().squaredNorm() / bandwidth;
  parallel_ranges(rows.rows(), 256, [&](Range part) {
    for (Index row = part.first; row < part.end(); ++row) {
      kernel.row(row).array() -=
          landmark_terms.array().transpose() + (rows.row(row).squaredNorm() / bandwidth);
      simd::exp_of_negative(kernel.row(row).data(), kernel.cols());
    }
  });
  return kernel;
}

template <class T>
VectorOf<T> normalise_rows(BlockOf<T> rows, double least) {
  VectorOf<T> factors(rows.rows());
  for (Index row = 0; row < rows.rows(); ++row) {
    const T length = rows.row(row).norm();
    factors(row) = length > least ? 1 / length : 0;
    rows.row(row) *= factors(row);
  }
  return factors;
}

template VectorOf<float> normalise_rows<float>(BlockOf<float>, double);
template Vector normalise_rows<double>(Block, double);

}  // namespace viewfold
