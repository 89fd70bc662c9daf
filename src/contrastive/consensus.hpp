#pragma once

#include <functional>
#include <vector>

#include "contrastive/batch.hpp"

// With many views, each is contrasted with the sum of the others and not with every one of them,
// which takes time linear in the views. Each such term counts (V - 1) / 2 times, so that the loss
// keeps the size of the sum over pairs.
namespace viewfold {

constexpr bool has_many_views(std::size_t views) { return views > 4; }

/// For each view, the sum of the others.
template <class T>
std::vector<MatrixOf<T>> sums_of_others(const std::vector<MatrixOf<T>>& views);

/// `head` on the batch itself, or with many views on each one beside the sum of the others.
template <class T>
double over_pairs(Batch<T>& batch, const std::function<double(Batch<T>&)>& head);

}  // namespace viewfold
