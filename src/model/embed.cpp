#include "model/embed.hpp"

#include "base/fail.hpp"
#include "linalg/products.hpp"

namespace viewfold {

Embedder::Embedder(const Model& model, const Matrix& weights, ScaledView rows)
    : weights_(&weights),
      unit_rows_(model.unit_rows == UnitRows::views),
      zero_length_(model.zero_length),
      rows_(std::move(rows)) {
  if (use_float32(rows_.source(),
                  static_cast<double>(rows_.rows()) * static_cast<double>(weights.size()))) {
    single_weights_ = weights.cast<float>();
  }
}

Embedder::Embedder(const Model& model, std::size_t view, ScaledView rows)
    : Embedder(model, model.views[view].weights, std::move(rows)) {
  if (const ViewModel& own = model.views[view]; own.landmarks.size() > 0) {
    kernel_.emplace(rows_, own.basis, own.landmarks, own.bandwidth);
    kernel_offset_ = &own.offset;
  } else if (own.frequencies.size() > 0) {
    frequencies_ = &own.frequencies;
  }
}

void Embedder::embed(RowSet rows, Block out) const {
  if (weights_->size() == 0) {
    rows_.load<double>(rows, out);
  } else if (kernel_) {
    kernel_->visit(rows, [&](Range part, Matrix& block) {
      block.rowwise() -= kernel_offset_->transpose();
      multiply<double>(block, Op::plain, *weights_, Op::plain,
                       out.middleRows(part.first, part.count));
    });
  } else if (frequencies_ != nullptr) {
    parallel_ranges(rows.size(), kFourierRows, [&](Range part) {
      multiply<double>(fourier_features(rows_, rows.part(part), *frequencies_), Op::plain,
                       *weights_, Op::plain, out.middleRows(part.first, part.count));
    });
  } else if (single_weights_.size() > 0) {
    MatrixF single(out.rows(), out.cols());
    rows_.project<float>(rows, single_weights_, single);
    out = single.cast<double>();
  } else {
    rows_.project<double>(rows, *weights_, out);
  }
  if (unit_rows_) {
    normalise_rows<double>(out, zero_length_);
  }
}

Matrix Embedder::embed(RowSet rows) const {
  Matrix out(rows.size(), weights_->size() == 0 ? rows_.cols() : weights_->cols());
  embed(rows, out);
  return out;
}

void check_embedded(const Model& model, const Views& matched, bool finite) {
  for (std::size_t m = 0; m < matched.size(); ++m) {
    if (!finite || !model.views[m].is_linear()) {
      require_finite(matched[m], model.views[m].name);
    }
  }
  if (!finite) {
    fail("the data is so far from the training rows that its embedding overflows");
  }
}

}  // namespace viewfold
