#include "model/embed.hpp"

#include "base/fail.hpp"
#include "data/holes.hpp"
#include "data/preprocess.hpp"
#include "data/presence.hpp"
#include "linalg/products.hpp"
#include "model/needed_columns.hpp"
#include "viewfold/fit.hpp"

namespace viewfold {

Embedder::Embedder(const Model& model, const Matrix& weights, ScaledView rows)
    : weights_(&weights),
      unit_rows_(model.unit_rows == UnitRows::views),
      zero_length_(model.zero_length),
      rows_(std::move(rows)) {
  if (is_sparse(model) && rows_.sparse() == nullptr) {
    keep_weighted_columns();
  }
  if (use_float32(rows_.source(),
                  static_cast<double>(rows_.rows()) * static_cast<double>(weights_->size()))) {
    single_weights_ = weights_->cast<float>();
  }
}

void Embedder::keep_weighted_columns() {
  constexpr Index kMostCopied = Index{1} << 24;
  const std::vector<Index> kept = weighted_rows(*weights_);
  const Index count = std::ssize(kept);
  if (count > 0 && 3 * count <= rows_.cols() && count * rows_.rows() <= kMostCopied) {
    rows_ = {rows_.source().take_columns(kept), rows_.mean()(kept), rows_.scale()(kept)};
    kept_weights_ = std::make_shared<const Matrix>((*weights_)(kept, Eigen::all));
    weights_ = kept_weights_.get();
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

ScaledView rows_for(const ViewModel& view, const View& rows, bool fill) {
  const Preprocessor& own = view.preprocessor;
  return {fill ? completed(own, rows) : after_step(own, rows), own.mean, own.scale};
}

void filling_if_needed(const Model& model, const Views& matched,
                       const std::function<bool(bool fill)>& attempt) {
  bool may_be_whole = true;
  for (std::size_t m = 0; m < matched.size(); ++m) {
    const bool carries = model.views[m].is_linear() && !matched[m].is_sparse();
    may_be_whole = may_be_whole && (carries || is_finite(matched[m]));
  }
  if (may_be_whole && attempt(false)) {
    return;
  }
  for (std::size_t m = 0; m < matched.size(); ++m) {
    Holes::of(matched[m], model.views[m].name);
  }
  if (!attempt(true)) {
    fail("the data is so far from the training rows that its embedding overflows");
  }
}

void fill_absent(const Model& model, std::vector<Matrix>& embeddings) {
  const Matrix presence = presence_of(embeddings);
  if (presence.size() == 0) {
    return;
  }
  Matrix sum;
  const bool aligned = !method_info(model.method).yardstick;
  for (Index m = 0; m < presence.cols(); ++m) {
    set_absent(embeddings[m], presence, m, 0);
    if (aligned && embeddings[m].cols() > 0) {
      sum = sum.size() > 0 ? Matrix(sum + embeddings[m]) : embeddings[m];
    }
  }
  for (Index row = 0; row < sum.rows(); ++row) {
    for (Index m = 0; m < presence.cols(); ++m) {
      if (presence(row, m) == 0 && embeddings[m].cols() > 0) {
        embeddings[m].row(row) = sum.row(row) / std::max(presence.row(row).sum(), 1.0);
      }
    }
  }
}

}  // namespace viewfold
