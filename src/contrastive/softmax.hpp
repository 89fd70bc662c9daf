#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "viewfold/matrix.hpp"

namespace viewfold {

struct SoftmaxOptions {
  double temperature = 1;
  double bound = 1;  ///< on the size of every a_i . b_j
  /// Pairs of the same group are left out. Either both are empty, or there is one per row.
  std::span<const std::int32_t> row_groups;
  std::span<const std::int32_t> col_groups;
};

/// The kernel under every contrastive loss: the softmax of the logits a_i . b_j / temperature along
/// rows and along columns. It holds O(n d) numbers, takes 8 n^2 d flops for sums and gradients, and
/// gives the same bits on any number of threads.
template <class T>
class Softmax {
 public:
  Softmax(ConstBlockOf<T> a, ConstBlockOf<T> b, const SoftmaxOptions& options);
  ~Softmax();
  Softmax(const Softmax&) = delete;
  Softmax& operator=(const Softmax&) = delete;
  Softmax(Softmax&&) = delete;
  Softmax& operator=(Softmax&&) = delete;

  /// log sum exp of the logits of each row and of each column.
  struct LogSums {
    Vector rows;
    Vector cols;
  };

  [[nodiscard]] LogSums log_sums() const;

  /// Adds `factor` times the gradient of sum(rows) + sum(cols). The sums may have grown by terms
  /// from outside the kernel; empty `cols` leaves the columns out. `b_gradient` may be null.
  void add_gradients(const LogSums& sums, double factor, MatrixOf<T>& a_gradient,
                     MatrixOf<T>* b_gradient) const;

 private:
  struct Packed;
  std::unique_ptr<const Packed> packed_;
};

/// The mean of each row's positives: the rows of its group, or without groups the row itself.
template <class T>
MatrixOf<T> positive_means(const MatrixOf<T>& rows, std::span<const std::int32_t> groups);

/// NCE(a, b) + NCE(b, a), averaged over each row's positives, where no a_i . b_j is above 1 in
/// size. Adds `weight` times its gradients, and returns `weight` times it.
template <class T>
double info_nce(const MatrixOf<T>& a, const MatrixOf<T>& b, double temperature, double weight,
                MatrixOf<T>& a_gradient, MatrixOf<T>& b_gradient,
                std::span<const std::int32_t> groups = {});

}  // namespace viewfold
