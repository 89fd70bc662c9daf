#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "archive/csv_field.hpp"
#include "data/dense.hpp"
#include "viewfold/interpret.hpp"
#include "viewfold/table.hpp"

namespace viewfold {
namespace {

/// Three fields, each after a comma. NaN is left empty.
std::string interval_fields(const Intervals& intervals, Index row, Index k) {
  std::string text;
  for (const Matrix* part : {&intervals.estimate, &intervals.lower, &intervals.upper}) {
    const double value = (*part)(row, k) + 0.0;  // never "-0"
    text += std::isnan(value) ? "," : fmt::format(",{:.7g}", value);
  }
  return text;
}

std::string interval_text(const Intervals& intervals, Index row, Index k) {
  return std::isnan(intervals.lower(row, k))
             ? "unknown"
             : fmt::format("{:+.2f} to {:+.2f}", intervals.lower(row, k), intervals.upper(row, k));
}

Table top_features(const ViewModel& view, const ViewBootstrap& found, Index k, Index top,
                   bool selects) {
  Table table{.title = fmt::format("{}, component {}", view.name, k + 1),
              .header = {"feature", "loading", "interval"}};
  std::vector<Index> order = index_run(0, view.feature_count());
  std::ranges::stable_sort(order, std::greater(), [&](Index col) {
    return std::pair(selects ? found.frequency(col, k) : 0,
                     std::abs(found.loadings.estimate(col, k)));
  });
  order.resize(std::min(top, std::ssize(order)));
  for (const Index col : order) {
    table.rows.push_back({feature_name(view, col),
                          fmt::format("{:+.2f}", found.loadings.estimate(col, k)),
                          interval_text(found.loadings, col, k)});
    if (selects) {
      table.rows.back().push_back(fmt::format("{:.0f}", 100 * found.frequency(col, k)));
    }
  }
  if (selects) {
    table.header.emplace_back("selected, %");
  }
  return table;
}

}  // namespace

std::string to_csv(const Model& model, const Bootstrap& found) {
  std::string text =
      "view,component,feature,weight,weight_lower,weight_upper,loading,loading_lower,"
      "loading_upper,frequency\n";
  for (std::size_t m = 0; m < found.views.size(); ++m) {
    const ViewBootstrap& own = found.views[m];
    for (Index k = 0; k < own.frequency.cols(); ++k) {
      for (Index col = 0; col < own.frequency.rows(); ++col) {
        text += fmt::format("{},{},{}{}{},{:.7g}\n", csv_field(model.views[m].name), k + 1,
                            csv_field(feature_name(model.views[m], col)),
                            interval_fields(own.weights, col, k),
                            interval_fields(own.loadings, col, k), own.frequency(col, k));
      }
    }
  }
  return text;
}

std::string to_markdown(const Model& model, const Bootstrap& found, Index top) {
  constexpr Index kShownComponents = 3;
  Table correlations{
      .title = fmt::format("{}: {} resamples, {:g}% intervals", model.method, found.resamples,
                           100 * found.level),
      .header = {"component", "correlation", "interval"},
      .notes = {"Correlations are of the views' scores on the rows that each resample left out."}};
  for (Index k = 0; k < found.correlations.estimate.cols(); ++k) {
    correlations.rows.push_back({fmt::to_string(k + 1),
                                 fmt::format("{:+.2f}", found.correlations.estimate(0, k)),
                                 interval_text(found.correlations, 0, k)});
  }
  if (correlations.rows.empty()) {
    correlations = {.title = correlations.title};
  }
  std::vector<Table> tables{correlations};
  for (Index k = 0; k < std::min(kShownComponents, found.views.front().frequency.cols()); ++k) {
    for (std::size_t m = 0; m < found.views.size(); ++m) {
      tables.push_back(top_features(model.views[m], found.views[m], k, top,
                                    method_info(model.method).selects_features));
    }
  }
  return to_markdown(tables);
}

}  // namespace viewfold
