#include "viewfold/dataset.hpp"

namespace viewfold {

Dataset Dataset::take_rows(std::span<const Index> chosen) const {
  Dataset part{.name = name,
               .views = viewfold::take_rows(views, chosen),
               .labels = labels.take_rows(chosen),
               .groups = groups.take_rows(chosen)};
  for (std::size_t at = 0; !sample_names.empty() && at < chosen.size(); ++at) {
    part.sample_names.push_back(sample_names.at(chosen[at]));
  }
  return part;
}

}  // namespace viewfold
