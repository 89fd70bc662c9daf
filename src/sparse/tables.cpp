#include "sparse/tables.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/fail.hpp"

namespace viewfold {
namespace {

using NumberTable = std::vector<std::vector<double>>;

/// Empty unless every entry is a number from 0 to 1e15.
NumberTable number_table(std::string_view text) {
  constexpr double kLargestEntry = 1e15;
  NumberTable table(1);
  const char* const end = text.data() + text.size();
  for (const char* at = text.data();; ++at) {
    double number = 0;
    const auto [after, error] = std::from_chars(at, end, number);
    if (error != std::errc() || std::isnan(number) || number < 0 || number > kLargestEntry) {
      return {};
    }
    table.back().push_back(number);
    at = after;
    if (at == end) {
      return table;
    }
    if (*at == ',') {
      table.emplace_back();
    } else if (*at != ':') {
      return {};
    }
  }
}

bool is_design(std::string_view text) { return !number_table(text).empty(); }

bool is_feature_counts(std::string_view text) {
  const NumberTable table = number_table(text);
  const auto is_count = [](double number) { return number >= 1 && number == std::trunc(number); };
  return !table.empty() && std::ranges::all_of(table, [&](const std::vector<double>& row) {
    return std::ranges::all_of(row, is_count);
  });
}

}  // namespace

void add_sparse_options(OptionTable& table, std::string& n_features, std::string& design,
                        std::string design_help, Index& max_iter, double& tol) {
  table.add("n_features", n_features,
            "a whole number of at least 1, one per view, or one per view and component (8:25,14:5)",
            is_feature_counts,
            "Columns that each view keeps in each component. A narrower view keeps all. Tuning "
            "follows a path from 5 to the width of the view.");
  table.add("design", design,
            "a number of at least 0, or a symmetric table with a row per view (0:1:1,1:0:0,1:0:0)",
            is_design, std::move(design_help));
  table.add("max_iter", max_iter, "Sweeps over the views, for each component.").at_least(1);
  table
      .add("tol", tol,
           "A component has converged once a sweep moves no view's scores by this share of their "
           "length.")
      .at_least(0);
}

FeatureCounts::FeatureCounts(std::string_view n_features, std::size_t views)
    : counts_(number_table(n_features)) {
  if (counts_.size() != 1 && counts_.size() != views) {
    fail("n_features has {} values for {} views; give one value, or one per view", counts_.size(),
         views);
  }
}

std::optional<Index> FeatureCounts::listed_components() const {
  Index longest = 0;
  for (const std::vector<double>& row : counts_) {
    longest = std::max(longest, std::ssize(row));
  }
  return longest > 1 ? std::optional(longest) : std::nullopt;
}

Index FeatureCounts::operator()(std::size_t view, Index component) const {
  const std::vector<double>& own = counts_[view % counts_.size()];
  return static_cast<Index>(own[std::min(component, std::ssize(own) - 1)]);
}

Matrix design_matrix(std::string_view design, Index views, bool with_labels) {
  const NumberTable table = number_table(design);
  const Index blocks = views + (with_labels ? 1 : 0);
  const Index side = std::ssize(table);
  Matrix links = Matrix::Ones(blocks, blocks);
  links.topLeftCorner(views, views).setConstant(table.front().front());
  const bool is_number = side == 1 && table.front().size() == 1;
  for (Index row = 0; !is_number && row < side; ++row) {
    if ((side != views && side != blocks) || std::ssize(table[row]) != side) {
      fail("design must be one number, or a table with a row and a column for each of the {} views",
           views);
    }
    std::ranges::copy(table[row], links.row(row).data());
  }
  links.diagonal().setZero();
  if (links != links.transpose()) {
    fail("design must be symmetric: each pair of views has one weight");
  }
  for (Index m = 0; m < blocks; ++m) {
    if (links.row(m).isZero(0)) {
      fail("design links {} to nothing; give it a weight above 0 with another view",
           m < views ? fmt::format("view number {}", m + 1) : "the labels");
    }
  }
  return links;
}

}  // namespace viewfold
