#include "data/scaled_view.hpp"

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "linalg/large.hpp"
#include "linalg/products.hpp"
#include "linalg/simd.hpp"

namespace viewfold {
namespace {

constexpr Index kSparseRowsPerTask = 512;
// A dense panel of this size stays in cache between its loading and its product.
constexpr Index kPanelRows = 128;
constexpr Index kPanelColumns = 360;

/// Starts to fetch a row that the processor cannot foresee. It follows a long one by itself.
template <class T>
void prefetch(const T* row, Index count) {
  constexpr Index kPerLine = 64 / sizeof(T);
  for (Index at = 0; at < std::min(count, 32 * kPerLine); at += kPerLine) {
    __builtin_prefetch(row + at);
  }
}

}  // namespace

SparseMatrix class_membership(const Labels& labels) {
  SparseMatrix membership{.cols = labels.size()};
  for (const std::vector<Index>& rows : labels.members()) {
    membership.columns.insert(membership.columns.end(), rows.begin(), rows.end());
    membership.starts.push_back(std::ssize(membership.columns));
  }
  membership.values.assign(membership.columns.size(), 1);
  return membership;
}

bool use_float32(const View& view, double work) {
  constexpr double kLargeWork = 5e7;
  return view.is_float32() && work >= kLargeWork;
}

ScaledView::ScaledView(View view, Vector mean, Vector scale)
    : view_(std::move(view)), mean_(std::move(mean)), scale_(std::move(scale)) {
  if (!view_.is_sparse()) {
    return;
  }
  Shifted shifted{*view_.sparse(), mean_.cwiseProduct(scale_)};
  std::vector<Index> stored(cols(), 0);
  for (const std::int32_t col : shifted.entries.columns) {
    ++stored[col];
  }
  // Only a column without zeros can have a mean that dwarfs its spread. Centring those in place
  // adds no entries and leaves no cancellation in the offsets.
  for (std::size_t at = 0; at < shifted.entries.values.size(); ++at) {
    const Index col = shifted.entries.columns[at];
    double& value = shifted.entries.values[at];
    if (stored[col] == rows()) {
      value -= mean_(col);
      shifted.offset(col) = 0;
    }
    value *= scale_(col);
  }
  sparse_ = std::make_shared<const Shifted>(std::move(shifted));
}

ScaledView::ScaledView(const View& view)
    : ScaledView(view, Vector::Zero(view.cols()), Vector::Ones(view.cols())) {}

Index ScaledView::block_rows() const {
  constexpr Index kCachedNumbers = Index{1} << 16;
  return std::clamp<Index>(kCachedNumbers / cols(), 64, 1024);
}

template <class T>
void ScaledView::load_columns(RowSet rows, Range columns, BlockOf<T> out) const {
  const double* mean = mean_.data() + columns.first;
  const double* scale = scale_.data() + columns.first;
  with_dense(view_, [&](const auto& data) {
    const auto* values = data.values + (columns.first * data.col_stride);
    if (data.col_stride == 1) {
      for (Index row = 0; row < rows.size(); ++row) {
        if (const Index next = row + 2;
            (rows.is_list() || columns.count < cols()) && next < rows.size()) {
          prefetch(values + (rows[next] * data.row_stride), columns.count);
        }
        simd::standardise(values + (rows[row] * data.row_stride), mean, scale, columns.count,
                          out.row(row).data());
      }
      return;
    }
    constexpr Index kTile = 16;  // rows that share cache lines when the layout is by columns
    for (Index first = 0; first < rows.size(); first += kTile) {
      for (Index col = 0; col < columns.count; ++col) {
        for (Index row = first; row < std::min(first + kTile, rows.size()); ++row) {
          const double value = values[(rows[row] * data.row_stride) + (col * data.col_stride)];
          out(row, col) = static_cast<T>((value - mean[col]) * scale[col]);
        }
      }
    }
  });
}

template <class T>
void ScaledView::load(RowSet rows, BlockOf<T> out) const {
  if (!sparse_) {
    load_columns<T>(rows, {0, cols()}, out);
    return;
  }
  for (Index row = 0; row < rows.size(); ++row) {
    out.row(row) = -sparse_->offset.cast<T>();
    add_sparse_row(sparse_->entries, rows[row], 1, out.row(row).data());
  }
}

Matrix ScaledView::load(RowSet rows) const {
  require_memory(8.0 * static_cast<double>(rows.size() * cols()), "a dense copy of the rows");
  Matrix out = large_matrix(rows.size(), cols());
  parallel_rows(rows.size(), cols(), [&](Range part) {
    load<double>(rows.part(part), out.middleRows(part.first, part.count));
  });
  return out;
}

Vector ScaledView::row_squares() const {
  Vector squares = Vector::Constant(rows(), sparse_ ? sparse_->offset.squaredNorm() : 0);
  parallel_ranges(rows(), block_rows(), [&](Range part) {
    Vector loaded(sparse_ ? 0 : cols());
    for (Index row = part.first; row < part.end(); ++row) {
      if (!sparse_) {
        load<double>(Range{row, 1}, Eigen::Map<Matrix>(loaded.data(), 1, cols()));
        squares(row) = loaded.squaredNorm();
        continue;
      }
      const SparseMatrix& entries = sparse_->entries;
      for (std::int64_t at = entries.starts[row]; at < entries.starts[row + 1]; ++at) {
        const double value = entries.values[at];
        squares(row) += value * (value - (2 * sparse_->offset(entries.columns[at])));
      }
    }
  });
  return squares;
}

template <class T>
void ScaledView::project(RowSet rows, ConstBlockOf<T> weights, BlockOf<T> out) const {
  if (!sparse_) {
    const Index panels = ceil_div(cols(), kPanelColumns);
    parallel_ranges(rows.size(), panels > 1 ? kPanelRows : block_rows(), [&](Range part) {
      MatrixOf<T> block(part.count, ceil_div(cols(), panels));
      for (Index panel = 0; panel < panels; ++panel) {
        const Range columns = even_part(cols(), panels, panel);
        load_columns<T>(rows.part(part), columns, block.leftCols(columns.count));
        multiply<T>(block.leftCols(columns.count), Op::plain,
                    weights.middleRows(columns.first, columns.count), Op::plain,
                    out.middleRows(part.first, part.count), 1, panel > 0 ? 1 : 0);
      }
    });
    return;
  }
  const MatrixOf<T> base = product<T>(MatrixOf<T>(-sparse_->offset.cast<T>().transpose()), weights);
  const SparseMatrix& entries = sparse_->entries;
  parallel_ranges(rows.size(), kSparseRowsPerTask, [&](Range part) {
    for (Index row = part.first; row < part.end(); ++row) {
      out.row(row) = base;
      simd::gather_rows(sparse_row(entries, rows[row]), weights.data(), weights.outerStride(),
                        out.cols(), out.row(row).data());
    }
  });
}

Matrix ScaledView::project(ConstBlock weights) const {
  require_memory(8.0 * static_cast<double>(rows() * weights.cols()), "a projection of the rows");
  Matrix out(rows(), weights.cols());
  project<double>(all_rows(), weights, out);
  return out;
}

template <class T>
void ScaledView::back_project(RowSet rows, ConstBlockOf<T> scores, BlockOf<T> out) const {
  if (sparse_) {
    const SparseMatrix& entries = sparse_->entries;
    for (Index row = 0; row < rows.size(); ++row) {
      simd::scatter_rows(sparse_row(entries, rows[row]), scores.row(row).data(), out.outerStride(),
                         out.cols(), out.data());
    }
    multiply<T>(MatrixOf<T>(sparse_->offset.cast<T>()), Op::plain,
                MatrixOf<T>(column_sums<T>(scores)), Op::plain, out, -1, 1);
    return;
  }
  parallel_ranges(cols(), kPanelColumns, [&](Range columns) {
    MatrixOf<T> block(std::min(kPanelRows, rows.size()), columns.count);
    for (Index first = 0; first < rows.size(); first += kPanelRows) {
      const Index count = std::min(kPanelRows, rows.size() - first);
      load_columns<T>(rows.part({first, count}), columns, block.topRows(count));
      multiply<T>(block.topRows(count), Op::transpose, scores.middleRows(first, count), Op::plain,
                  out.middleRows(columns.first, columns.count), 1, 1);
    }
  });
}

template <class T>
Matrix ScaledView::back_projection(RowSet rows,
                                   std::type_identity_t<ConstBlockOf<T>> scores) const {
  // A sparse part costs as much as its result is large, however few its rows.
  const Index parts =
      sparse_ ? std::min(ceil_div(rows.size(), 2048), fold_parts(cols() * scores.cols()))
              : ceil_div(rows.size(), 1024);
  return parallel_sum<Matrix>(
      parts, Matrix::Zero(cols(), scores.cols()), [&](Matrix& total, Index index) {
        const Range part = even_part(rows.size(), parts, index);
        if constexpr (std::is_same_v<T, double>) {
          back_project<T>(rows.part(part), scores.middleRows(part.first, part.count), total);
        } else {
          MatrixOf<T> own = MatrixOf<T>::Zero(total.rows(), total.cols());
          back_project<T>(rows.part(part), scores.middleRows(part.first, part.count), own);
          total += own.template cast<double>();
        }
      });
}

void ScaledView::add_mixed_row(const SparseMatrix& mix, Index row, Block out) const {
  const Range entries{mix.starts[row], mix.starts[row + 1] - mix.starts[row]};
  if (sparse_) {
    double total_weight = 0;
    for (Index at = entries.first; at < entries.end(); ++at) {
      add_sparse_row(sparse_->entries, mix.columns[at], mix.values[at], out.data());
      total_weight += mix.values[at];
    }
    out -= total_weight * sparse_->offset.transpose();
    return;
  }
  with_dense(view_, [&]<class T>(const DenseData<T>& data) {
    simd::WeightedRows<T> few{};
    MatrixOf<T> copies(data.col_stride == 1 ? 0 : simd::WeightedRows<T>::kMost, data.cols);
    for (Index first = entries.first; first < entries.end();
         first += simd::WeightedRows<T>::kMost) {
      few.weights = &mix.values[first];
      few.count = std::min(simd::WeightedRows<T>::kMost, entries.end() - first);
      for (Index at = 0; at < few.count; ++at) {
        few.rows[at] = data.values + (mix.columns[first + at] * data.row_stride);
        if (data.col_stride != 1) {
          copies.row(at) = VectorOf<T>::NullaryExpr(
              data.cols, [&](Index col) { return data(mix.columns[first + at], col); });
          few.rows[at] = copies.row(at).data();
        }
      }
      simd::add_rows(few, mean_.data(), scale_.data(), cols(), out.data());
    }
  });
}

Matrix ScaledView::combine(const SparseMatrix& mix, Range rows) const {
  Matrix out = large_matrix(rows.count, cols());
  constexpr Index kNumbersPerTask = Index{1} << 18;
  const Index mixed = mix.starts[rows.end()] - mix.starts[rows.first];
  const double stored = sparse_ ? density(sparse_->entries) : 1;
  const Index numbers =
      static_cast<Index>(stored * static_cast<double>(mixed * cols())) + out.size() + 1;
  parallel_ranges(rows.count, kNumbersPerTask * rows.count / numbers, [&](Range part) {
    for (Index row = part.first; row < part.end(); ++row) {
      out.row(row).setZero();
      add_mixed_row(mix, rows.first + row, out.row(row));
    }
  });
  return out;
}

Matrix ScaledView::cross_product(const ScaledView& other) const {
  if (sparse_) {
    // The offset drops out, since the columns of `other` sum to zero.
    return other.combine(transposed(sparse_->entries), {0, cols()});
  }
  if (other.sparse_) {
    return other.cross_product(*this).transpose();
  }
  Matrix out = Matrix::Zero(cols(), other.cols());
  for (Index first = 0; first < rows(); first += other.block_rows()) {
    const Range part{first, std::min(other.block_rows(), rows() - first)};
    back_project<double>(part, other.load(part), out);
  }
  return out;
}

template <class T>
Matrix ScaledView::dense_outer_gram() const {
  const Index panels = ceil_div(cols(), 256);
  auto out = parallel_fold<Matrix>(
      panels, std::min(fold_parts(rows() * rows()), ceil_div(panels, 4) + 1),
      Matrix::Zero(rows(), rows()),
      [&](Matrix& total, Index index) {
        const Range columns = even_part(cols(), panels, index);
        MatrixOf<T> panel(rows(), columns.count);
        load_columns<T>(all_rows(), columns, panel);
        if constexpr (std::is_same_v<T, double>) {
          lower_gram<T>(panel, Op::plain, total, 1);
        } else {
          MatrixOf<T> part(rows(), rows());
          lower_gram<T>(panel, Op::plain, part);
          total.template triangularView<Eigen::Lower>() += part.template cast<double>();
        }
      },
      [](Matrix& total, const Matrix& part) { total += part; });
  mirror_lower(out);
  return out;
}

Matrix ScaledView::outer_gram(bool single) const {
  if (!sparse_) {
    return single ? dense_outer_gram<float>() : dense_outer_gram<double>();
  }
  const SparseMatrix& entries = sparse_->entries;
  const Vector along_offset = product(entries, Matrix(sparse_->offset));
  const double offset_square = sparse_->offset.squaredNorm();
  const SparseMatrix by_column = transposed(entries);
  Matrix out = large_matrix(rows(), rows());
  parallel_ranges(rows(), 64, [&](Range part) {
    for (Index row = part.first; row < part.end(); ++row) {
      out.row(row) = (offset_square - along_offset(row)) - along_offset.array();
      for (std::int64_t at = entries.starts[row]; at < entries.starts[row + 1]; ++at) {
        add_sparse_row(by_column, entries.columns[at], entries.values[at], out.row(row).data());
      }
    }
  });
  return out;
}

template void ScaledView::load<float>(RowSet, BlockOf<float>) const;
template void ScaledView::load<double>(RowSet, Block) const;
template void ScaledView::project<float>(RowSet, ConstBlockOf<float>, BlockOf<float>) const;
template void ScaledView::project<double>(RowSet, ConstBlock, Block) const;
template Matrix ScaledView::back_projection<float>(RowSet, ConstBlockOf<float>) const;
template Matrix ScaledView::back_projection<double>(RowSet, ConstBlock) const;
template void ScaledView::back_project<float>(RowSet, ConstBlockOf<float>, BlockOf<float>) const;
template void ScaledView::back_project<double>(RowSet, ConstBlock, Block) const;

}  // namespace viewfold
