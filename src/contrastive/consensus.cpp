#include "contrastive/consensus.hpp"

#include "base/parallel.hpp"

namespace viewfold {

template <class T>
std::vector<MatrixOf<T>> sums_of_others(const std::vector<MatrixOf<T>>& views) {
  MatrixOf<T> total = views.front();
  for (std::size_t m = 1; m < views.size(); ++m) {
    total += views[m];
  }
  std::vector<MatrixOf<T>> sums;
  sums.reserve(views.size());
  for (const MatrixOf<T>& view : views) {
    sums.emplace_back(total - view);
  }
  return sums;
}

template <class T>
double over_pairs(Batch<T>& batch, const std::function<double(Batch<T>&)>& head) {
  if (!has_many_views(batch.z.size())) {
    return head(batch);
  }
  const Index views = std::ssize(batch.z);
  const T weight = static_cast<T>(views - 1) / 2;
  std::vector<MatrixOf<T>> others = sums_of_others(batch.z);
  Vector losses(views);
  parallel_for(views, [&](Index m) {
    Batch<T> pair({batch.z[m], std::move(others[m])});
    pair.groups = batch.groups;
    losses(m) = head(pair);
    batch.gradient[m] += weight * pair.gradient[0];
    others[m] = pair.take_gradient(1);
  });
  others = sums_of_others(others);
  for (Index m = 0; m < views; ++m) {
    batch.gradient[m] += weight * others[m];
  }
  return weight * losses.sum();
}

template std::vector<Matrix> sums_of_others(const std::vector<Matrix>&);
template double over_pairs(Batch<float>&, const std::function<double(Batch<float>&)>&);
template double over_pairs(Batch<double>&, const std::function<double(Batch<double>&)>&);

}  // namespace viewfold
