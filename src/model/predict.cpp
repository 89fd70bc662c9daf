#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "graph/neighbours.hpp"

namespace viewfold {

Predictions Model::predict(const Views& data, Index neighbours, const Control& control) const {
  const RunScope scope(control);
  if (reference_labels.empty()) {
    fail("this model cannot predict: it was fitted without labels, or with reference_rows = 0");
  }
  if (neighbours < 1 || neighbours > reference_labels.size()) {
    fail("the number of neighbours must be from 1 to the model's {} reference rows, not {}",
         reference_labels.size(), neighbours);
  }
  const Views matched = match(data);
  std::vector<Matrix> same_views(views.size());
  for (std::size_t m = 0; m < views.size(); ++m) {
    if (!matched[m].absent()) {
      same_views[m] = views[m].reference;
    }
  }
  return vote(nearest(transform(matched), fuse(same_views), neighbours), reference_labels);
}

}  // namespace viewfold
