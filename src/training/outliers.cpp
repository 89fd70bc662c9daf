#include "training/outliers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace viewfold {
namespace {

constexpr double kFar = 10;  // times the median distance from the mean
constexpr std::size_t kMostListed = 5;

/// No row is farther out than one that had the most extreme value of every column.
bool may_have_outliers(TrainingSet& data, std::size_t m) {
  constexpr double kLeastShare = 0.05;
  const ColumnStats& stats = data.stats(m);
  const Vector reach = (stats.greatest - stats.mean).cwiseMax(stats.mean - stats.least);
  return reach.cwiseProduct(data.view(m).scale()).squaredNorm() >
         kLeastShare * data.column_squares(m).sum();
}

}  // namespace

std::vector<std::string> outlier_warnings(TrainingSet& data,
                                          const std::vector<std::string>& sample_names) {
  std::vector<std::string> warnings;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    if (!may_have_outliers(data, m)) {
      continue;
    }
    const Vector squares = data.view(m).row_squares();
    Vector sorted = squares(data.present_rows(m));
    std::nth_element(sorted.begin(), sorted.begin() + (sorted.size() / 2), sorted.end());
    const double median = sorted(sorted.size() / 2);
    std::vector<std::string> rows;
    double share = 0;
    for (Index row = 0; row < squares.size(); ++row) {
      if (squares(row) > kFar * kFar * median) {
        share += squares(row) / squares.sum();
        rows.push_back(sample_names.empty() ? fmt::format("{}", row + 1)
                                            : fmt::format("{} ('{}')", row + 1, sample_names[row]));
      }
    }
    if (share > 0.5) {
      const std::size_t listed = std::min(rows.size(), kMostListed);
      warnings.push_back(fmt::format(
          "in view '{}', {:.0f}% of the variance is in row{} {}{}, counting from 1, which will "
          "steer the fit; check the units there, leave {} out, or for counts set preprocess to log",
          data.name(m), 100 * share, rows.size() > 1 ? "s" : "",
          fmt::join(rows.begin(), rows.begin() + listed, ", "),
          rows.size() > listed ? fmt::format(" and {} more", rows.size() - listed) : "",
          rows.size() > 1 ? "them" : "it"));
    }
  }
  return warnings;
}

}  // namespace viewfold
