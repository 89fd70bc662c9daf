#include "fit/usable_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/presence.hpp"
#include "linalg/products.hpp"
#include "training/training_set.hpp"

namespace viewfold {

Dataset with_weight(const Dataset& data) {
  std::vector<Index> rows = index_run(0, data.weights.size());
  const auto dropped = std::erase_if(rows, [&](Index row) { return data.weights(row) == 0; });
  return dropped > 0 ? data.take_rows(rows) : data;
}

Dataset usable_rows(const Dataset& data) {
  Dataset usable = with_weight(data);
  if (const std::vector<Index> empty = empty_rows(usable.views); !empty.empty()) {
    if (std::ssize(empty) == usable.rows()) {
      fail("every value of every view is missing (NaN)");
    }
    usable = usable.take_rows(all_but(empty, usable.rows()));
  }
  if (usable.labels.class_count() == 0) {
    usable.labels = {};
  }
  return usable;
}

Dataset labelled_part(const Dataset& data) {
  return data.labels.unlabelled_count() > 0 ? data.take_rows(data.labels.labelled_rows()) : data;
}

Index paired_rows(const Views& views) {
  const Matrix presence = presence_of(views);
  if (presence.size() == 0) {
    return views.front().rows();
  }
  Matrix pairs = gram(presence);
  pairs.diagonal() *= views.size() > 1 ? 0 : 1;
  return static_cast<Index>(pairs.rowwise().maxCoeff().minCoeff());
}

void check_paired(const MethodInfo& method, const Views& views, Index paired) {
  if (paired >= std::min<Index>(2, views.front().rows()) || method.yardstick ||
      method.needs_labels) {
    return;
  }
  for (std::size_t m = 0; m < views.size(); ++m) {
    if (std::ssize(empty_rows({views[m]})) == views[m].rows()) {
      fail("view '{}' has no value in any row; leave the view out", view_name(views, m));
    }
  }
  fail(
      "{} learns from rows that have two views, but some view shares {} with any other; check "
      "that the files name their samples alike",
      method.name, paired == 0 ? "no row" : "only one row");
}

std::vector<Missing> missing_by_view(TrainingSet& data) {
  std::vector<Missing> all;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    all.push_back(data.holes(m).missing);
  }
  return std::ranges::any_of(all, &Missing::any) ? all : std::vector<Missing>();
}

std::vector<std::string> empty_column_warnings(TrainingSet& data) {
  std::vector<std::string> warnings;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    const Holes& holes = data.holes(m);
    if (holes.missing.columns == 0) {
      continue;
    }
    Index first = 0;
    holes.counts.minCoeff(&first);
    const std::vector<std::string>& names = data.views()[m].feature_names;
    warnings.push_back(fmt::format(
        "in view '{}', column {}{} no value in any row; such columns get a weight of 0",
        data.name(m), names.empty() ? fmt::to_string(first + 1) : fmt::format("'{}'", names[first]),
        holes.missing.columns > 1 ? fmt::format(" and {} more hold", holes.missing.columns - 1)
                                  : " holds"));
  }
  return warnings;
}

}  // namespace viewfold
