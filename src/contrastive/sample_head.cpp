#include <numeric>

#include "contrastive/heads.hpp"
#include "contrastive/softmax.hpp"

namespace viewfold {

template <class T>
double cmc_head(Batch<T>& batch, double temperature) {
  double loss = 0;
  for (std::size_t m = 0; m < batch.z.size(); ++m) {
    for (std::size_t v = m + 1; v < batch.z.size(); ++v) {
      loss += info_nce(batch.z[m], batch.z[v], temperature, 1, batch.gradient[m], batch.gradient[v],
                       batch.groups);
    }
  }
  return loss;
}

template <class T>
double simclr_head(Batch<T>& batch, double temperature) {
  const Index n = batch.rows();
  const double share = 1 / static_cast<double>(n);
  std::vector<std::int32_t> itself(2 * n);
  std::iota(itself.begin(), itself.end(), 0);
  MatrixOf<T> both(2 * n, batch.z.front().cols());
  double loss = 0;
  for (std::size_t m = 0; m < batch.z.size(); ++m) {
    for (std::size_t v = m + 1; v < batch.z.size(); ++v) {
      both << batch.z[m], batch.z[v];
      const Softmax<T> softmax(both, both, {temperature, 1, itself, itself});
      const auto sums = softmax.log_sums();
      // The logits are symmetric, so a row's part as a negative is the columns' gradient.
      MatrixOf<T> gradient = MatrixOf<T>::Zero(both.rows(), both.cols());
      softmax.add_gradients(sums, share, gradient, nullptr);
      const double pull = 2 * share / temperature;
      const MatrixOf<T> partners = positive_means(batch.z[v], batch.groups);
      batch.gradient[m] += gradient.topRows(n) - (static_cast<T>(pull) * partners);
      batch.gradient[v] += gradient.bottomRows(n) -
                           (static_cast<T>(pull) * positive_means(batch.z[m], batch.groups));
      loss += (share * sums.rows.sum()) -
              (pull * batch.z[m].cwiseProduct(partners).template cast<double>().sum());
    }
  }
  return loss;
}

template double cmc_head(Batch<float>&, double);
template double cmc_head(Batch<double>&, double);
template double simclr_head(Batch<float>&, double);
template double simclr_head(Batch<double>&, double);

}  // namespace viewfold
