#include "contrastive/softmax.hpp"

#include <cmath>
#include <map>
#include <numbers>

#include "base/parallel.hpp"
#include "contrastive/softmax_tiles.hpp"
#include "data/dense.hpp"
#include "linalg/aligned.hpp"

namespace viewfold {
namespace {

using tiles::kSide;
using tiles::Pass;

constexpr double kHugeShift = 1e30;

Index padded(Index count, Index step) { return ceil_div(count, step) * step; }

/// An aligned array of whole tiles.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Index count, Index stride, double value = 0)
      : count_(count),
        stride_(stride),
        numbers_(allocate_aligned<T>(padded(count, kSide) * stride)) {
    std::fill_n(data(), padded(count, kSide) * stride, static_cast<T>(value));
  }
  explicit Buffer(const Vector& values) : Buffer(values.size(), 1) { matrix() = values.cast<T>(); }

  [[nodiscard]] T* data() const { return numbers_.get(); }
  [[nodiscard]] Eigen::Map<MatrixOf<T>> matrix() const { return {data(), count_, stride_}; }
  [[nodiscard]] Vector vector() const { return matrix().template cast<double>(); }

 private:
  Index count_ = 0;
  Index stride_ = 0;
  Aligned<T> numbers_;
};

template <class T>
struct PackedSide {
  PackedSide(const ConstBlockOf<T>& source, Index stride, std::span<const std::int32_t> group_of)
      : count(source.rows()), vectors(count, stride) {
    vectors.matrix().leftCols(source.cols()) = source;
    if (!group_of.empty()) {
      groups = Buffer<T>(count, 1);
      std::copy(group_of.begin(), group_of.end(), groups.data());
    }
  }

  [[nodiscard]] tiles::Side<T> side() const { return {count, vectors.data(), groups.data()}; }

  Index count;
  Buffer<T> vectors;
  Buffer<T> groups;
};

/// Rows and columns are each cut into the same number of bands. In round r, row band i takes column
/// band i + r, so tasks never share a sum, need no private copies and add up in a fixed order.
template <class T>
void run_pass(const tiles::Job<T>& job) {
  constexpr Index kTilesPerBand = 4;
  const Index rows = ceil_div(job.rows.count, kSide);
  const Index cols = ceil_div(job.cols.count, kSide);
  const Index least = std::min(rows, cols);
  const Index bands = least < 3 ? 1 : std::min<Index>(2 * ceil_div(least, 2 * kTilesPerBand), 128);
  for (Index round = 0; round < bands; ++round) {
    parallel_for(bands, [&](Index band) {
      const Range down = even_part(rows, bands, band);
      const Range across = even_part(cols, bands, (band + round) % bands);
      tiles::run(job, {down.first, down.end(), across.first, across.end()});
    });
  }
}

}  // namespace

template <class T>
struct Softmax<T>::Packed {
  Packed(const ConstBlockOf<T>& a, const ConstBlockOf<T>& b, const SoftmaxOptions& options)
      : temperature(options.temperature),
        shared_shift(options.bound * std::numbers::log2e / temperature <= tiles::kSharedRange<T>),
        depth(a.cols()),
        stride(padded(depth, tiles::kVectorBytes / sizeof(T))),
        rows(a, stride, options.row_groups),
        cols(b, stride, options.col_groups),
        panels(b.rows(), depth) {
    const auto scale = static_cast<T>(std::numbers::log2e / temperature);
    for (Index first = 0; first < b.rows(); first += kSide) {
      const Index count = std::min(kSide, b.rows() - first);
      Eigen::Map<MatrixOf<T>>(panels.data() + (first * depth), depth, kSide).leftCols(count) =
          scale * b.middleRows(first, count).transpose();
    }
  }

  [[nodiscard]] tiles::Job<T> job(Pass pass) const {
    return {pass, depth, stride, rows.side(), cols.side(), panels.data()};
  }

  double temperature;
  /// At low temperatures no one log-sum-exp shift suits every row and column, so each gets its
  /// own, at the price of a pass for the maxima and a second exponential.
  bool shared_shift;
  Index depth;
  Index stride;
  PackedSide<T> rows;
  PackedSide<T> cols;
  Buffer<T> panels;
};

template <class T>
Softmax<T>::Softmax(ConstBlockOf<T> a, ConstBlockOf<T> b, const SoftmaxOptions& options)
    : packed_(std::make_unique<const Packed>(a, b, options)) {}

template <class T>
Softmax<T>::~Softmax() = default;

template <class T>
auto Softmax<T>::log_sums() const -> LogSums {
  const Packed& packed = *packed_;
  const double start = packed.shared_shift ? 0 : -kHugeShift;
  const Buffer<T> row_shifts(packed.rows.count, 1, start);
  const Buffer<T> col_shifts(packed.cols.count, 1, start);
  tiles::Job<T> job = packed.job(Pass::maxima);
  if (!packed.shared_shift) {
    job.rows.shifts = job.rows.totals = row_shifts.data();
    job.cols.shifts = job.cols.totals = col_shifts.data();
    run_pass(job);
  }
  const Buffer<T> row_sums(packed.rows.count, 1);
  const Buffer<T> col_sums(packed.cols.count, 1);
  job.pass = Pass::sums;
  job.rows.totals = row_sums.data();
  job.cols.totals = col_sums.data();
  run_pass(job);
  const auto logs = [](const Buffer<T>& sums, const Buffer<T>& shifts) -> Vector {
    return sums.vector().array().log() + (std::numbers::ln2 * shifts.vector().array());
  };
  return {logs(row_sums, row_shifts), logs(col_sums, col_shifts)};
}

template <class T>
void Softmax<T>::add_gradients(const LogSums& sums, double factor, MatrixOf<T>& a_gradient,
                               MatrixOf<T>* b_gradient) const {
  const Packed& packed = *packed_;
  // exp(logit - log sum) is split into a power of the logit and a weight or a shift.
  const auto prepare = [&](tiles::Side<T>& side, const Vector& logs) {
    std::pair<Buffer<T>, Buffer<T>> held;
    if (logs.size() == 0) {
      held = {Buffer<T>(side.count, 1), Buffer<T>(side.count, 1, kHugeShift)};
    } else if (packed.shared_shift) {
      held.first = Buffer<T>(Vector((-logs).array().exp()));
    } else {
      held = {Buffer<T>(side.count, 1, 1), Buffer<T>(Vector(logs * std::numbers::log2e))};
    }
    side.weights = held.first.data();
    side.shifts = packed.shared_shift ? nullptr : held.second.data();
    return held;
  };
  tiles::Job<T> job = packed.job(Pass::gradients);
  const auto row_arrays = prepare(job.rows, sums.rows);
  const auto col_arrays = prepare(job.cols, sums.cols);
  const Buffer<T> for_a(packed.rows.count, packed.stride);
  const Buffer<T> for_b =
      b_gradient != nullptr ? Buffer<T>(packed.cols.count, packed.stride) : Buffer<T>();
  job.rows.gradient = for_a.data();
  job.cols.gradient = for_b.data();
  run_pass(job);
  const auto scale = static_cast<T>(factor / packed.temperature);
  a_gradient += scale * for_a.matrix().leftCols(packed.depth);
  if (b_gradient != nullptr) {
    *b_gradient += scale * for_b.matrix().leftCols(packed.depth);
  }
}

template <class T>
MatrixOf<T> positive_means(const MatrixOf<T>& rows, std::span<const std::int32_t> groups) {
  std::map<std::int32_t, std::vector<Index>> members;
  for (Index row = 0; row < std::ssize(groups); ++row) {
    members[groups[row]].push_back(row);
  }
  MatrixOf<T> means = rows;
  for (const auto& [group, own] : members) {
    means(own, Eigen::all).rowwise() = rows(own, Eigen::all).colwise().mean().eval();
  }
  return means;
}

template <class T>
double info_nce(const MatrixOf<T>& a, const MatrixOf<T>& b, double temperature, double weight,
                MatrixOf<T>& a_gradient, MatrixOf<T>& b_gradient,
                std::span<const std::int32_t> groups) {
  // A row that lacks a view is zero there, and is neither a positive nor a negative for the other.
  std::vector<Index> paired = index_run(0, a.rows());
  if (std::erase_if(paired,
                    [&](Index row) { return a.row(row).isZero(0) || b.row(row).isZero(0); }) > 0) {
    if (paired.empty()) {
      return 0;
    }
    std::vector<std::int32_t> own_groups;
    for (std::size_t at = 0; !groups.empty() && at < paired.size(); ++at) {
      own_groups.push_back(groups[paired[at]]);
    }
    MatrixOf<T> own_a = a_gradient(paired, Eigen::all);
    MatrixOf<T> own_b = b_gradient(paired, Eigen::all);
    const double loss =
        info_nce<T>(a(paired, Eigen::all), b(paired, Eigen::all), temperature,
                    weight * static_cast<double>(paired.size()) / static_cast<double>(a.rows()),
                    own_a, own_b, own_groups);
    a_gradient(paired, Eigen::all) = own_a;
    b_gradient(paired, Eigen::all) = own_b;
    return loss;
  }
  const double share = weight / static_cast<double>(a.rows());
  const Softmax<T> softmax(a, b, {.temperature = temperature});
  const auto sums = softmax.log_sums();
  softmax.add_gradients(sums, share, a_gradient, &b_gradient);
  const auto pull = static_cast<T>(2 * share / temperature);
  const MatrixOf<T> partners = positive_means(b, groups);
  a_gradient -= pull * partners;
  b_gradient -= pull * positive_means(a, groups);
  const double positives = a.cwiseProduct(partners).rowwise().sum().template cast<double>().sum();
  return share * (sums.rows.sum() + sums.cols.sum() - (2 * positives / temperature));
}

template class Softmax<float>;
template class Softmax<double>;
template double info_nce(const MatrixF&, const MatrixF&, double, double, MatrixF&, MatrixF&,
                         std::span<const std::int32_t>);
template double info_nce(const Matrix&, const Matrix&, double, double, Matrix&, Matrix&,
                         std::span<const std::int32_t>);
template MatrixF positive_means(const MatrixF&, std::span<const std::int32_t>);
template Matrix positive_means(const Matrix&, std::span<const std::int32_t>);

}  // namespace viewfold
