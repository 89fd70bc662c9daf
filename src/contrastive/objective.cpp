#include "contrastive/objective.hpp"

#include <algorithm>
#include <cmath>

#include "core/embed.hpp"
#include "core/moments.hpp"
#include "core/random.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

struct Total {
  double loss = 0;
  Matrix gradient;
};

template <class T>
double evaluate_heads(const Blocks& blocks, const MfedchOptions& options, ConstBlock weights,
                      Block gradient) {
  const auto sample_head = options.sample_loss == SampleLoss::simclr ? simclr_head<T> : cmc_head<T>;
  return blocks.evaluate<T>(
      [&](Index /*block*/, Batch<T>& batch) {
        const double sample = sample_head(batch, options.tau_sample);
        return sample + structure_head(batch, options);
      },
      weights, gradient);
}

}  // namespace

Blocks::Blocks(std::vector<ScaledView> views, Index batch_size, Index seed)
    : views_(std::move(views)),
      count_(ceil_div(views_.front().rows(), batch_size)),
      order_(Random(seed).permutation(views_.front().rows())) {
  std::vector<Index> widths;
  for (const ScaledView& view : views_) {
    widths.push_back(view.cols());
  }
  columns_ = side_by_side(widths);
  for (Index block = 0; block < count_; ++block) {
    const Range own = even_part(std::ssize(order_), count_, block);
    std::sort(order_.begin() + own.first, order_.begin() + own.end());
  }
}

RowSet Blocks::rows(Index block) const {
  return RowSet(order_).part(even_part(std::ssize(order_), count_, block));
}

bool Blocks::single(Index components) const {
  const auto work = static_cast<double>(8 * std::ssize(order_) * rows(0).size() * components);
  return std::all_of(views_.begin(), views_.end(),
                     [&](const ScaledView& view) { return use_float32(view.source(), work); });
}

template <class T>
VectorOf<T> Blocks::embed(Index block, std::size_t m, ConstBlockOf<T> weights,
                          MatrixOf<T>& unit) const {
  unit.resize(rows(block).size(), weights.cols());
  views_[m].project<T>(rows(block), weights.middleRows(columns_[m].first, columns_[m].count), unit);
  // A row that is zero to rounding has no direction; it stays zero and gets no gradient.
  constexpr double kZeroShare = std::is_same_v<T, float> ? 1e-6 : 1e-9;
  return normalise_rows<T>(unit, kZeroShare * unit.norm() / std::sqrt(unit.rows()));
}

std::vector<Matrix> Blocks::unit_rows(Index block, ConstBlock weights) const {
  std::vector<Matrix> units(views_.size());
  for (std::size_t m = 0; m < views_.size(); ++m) {
    embed<double>(block, m, weights, units[m]);
  }
  return units;
}

template <class T>
double Blocks::evaluate(const Heads<T>& heads, ConstBlock weights, Block gradient) const {
  const MatrixOf<T> own_weights = weights.cast<T>();
  const Index views = std::ssize(views_);
  const auto add_block = [&](Total& total, Index block) {
    Batch<T> batch{std::vector<MatrixOf<T>>(views), std::vector<MatrixOf<T>>(views)};
    std::vector<VectorOf<T>> factors(views);
    parallel_for(views, [&](Index m) {
      factors[m] = embed<T>(block, m, own_weights, batch.z[m]);
      batch.gradient[m].setZero(batch.z[m].rows(), weights.cols());
    });
    total.loss += heads(block, batch);
    parallel_for(views, [&](Index m) {
      through_normalisation(batch.z[m], factors[m], batch.gradient[m]);
      MatrixOf<T> own = MatrixOf<T>::Zero(columns_[m].count, weights.cols());
      views_[m].back_project<T>(rows(block), batch.gradient[m], own);
      total.gradient.middleRows(columns_[m].first, own.rows()) += own.template cast<double>();
    });
  };
  const Total sum = parallel_fold(count_, fold_parts(weights.size()),
                                  Total{0, Matrix::Zero(weights.rows(), weights.cols())}, add_block,
                                  [](Total& total, const Total& part) {
                                    total.loss += part.loss;
                                    total.gradient += part.gradient;
                                  });
  gradient = sum.gradient / static_cast<double>(count_);
  return sum.loss / static_cast<double>(count_);
}

template double Blocks::evaluate<double>(const Heads<double>&, ConstBlock, Block) const;

Matrix Blocks::fused_scatter(ConstBlock weights) const {
  const Index width = weights.cols();
  return parallel_fold<Matrix>(
      count_, fold_parts(width * width), Matrix::Zero(width, width),
      [&](Matrix& total, Index block) {
        const Range own = even_part(std::ssize(order_), count_, block);
        Matrix fused = Matrix::Zero(own.count, width);
        Matrix part(own.count, width);
        for (std::size_t m = 0; m < views_.size(); ++m) {
          views_[m].project<double>(own, weights.middleRows(columns_[m].first, columns_[m].count),
                                    part);
          fused += part;
        }
        total += gram(fused);
      },
      [](Matrix& total, const Matrix& part) { total += part; });
}

Objective dual_heads(const Blocks& blocks, const MfedchOptions& options) {
  return [&blocks, options](ConstBlock weights, Block gradient) {
    return blocks.single(weights.cols())
               ? evaluate_heads<float>(blocks, options, weights, gradient)
               : evaluate_heads<double>(blocks, options, weights, gradient);
  };
}

Objective anchored(Objective loss, Matrix start, std::vector<Range> columns, double anchor) {
  return [loss = std::move(loss), start = std::move(start), columns = std::move(columns), anchor](
             ConstBlock weights, Block gradient) {
    double value = loss(weights, gradient);
    for (const Range& own : columns) {
      const auto origin = start.middleRows(own.first, own.count);
      const auto moved = weights.middleRows(own.first, own.count) - origin;
      const double stiffness =
          anchor * static_cast<double>(columns.size() - 1) / origin.squaredNorm();
      value += stiffness * moved.squaredNorm();
      gradient.middleRows(own.first, own.count) += 2 * stiffness * moved;
    }
    return value;
  };
}

}  // namespace viewfold
