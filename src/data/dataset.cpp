#include "viewfold/dataset.hpp"

#include <fmt/format.h>

#include "base/fail.hpp"

namespace viewfold {
namespace {

constexpr std::int8_t kTrain = 1;
constexpr std::int8_t kTest = 2;

}  // namespace

Dataset Dataset::take_rows(std::span<const Index> chosen) const {
  Dataset part{.name = name,
               .views = viewfold::take_rows(with_covariates(views, covariates), chosen),
               .labels = labels.take_rows(chosen),
               .groups = groups.take_rows(chosen),
               .covariates = viewfold::take_rows(covariates, chosen)};
  for (std::size_t at = 0; !sample_names.empty() && at < chosen.size(); ++at) {
    part.sample_names.push_back(sample_names.at(chosen[at]));
  }
  if (weights.size() > 0) {
    part.weights = weights(std::vector(chosen.begin(), chosen.end()));
  }
  return part;
}

std::vector<Split> splits_from_roles(const SplitRoles& roles) {
  std::vector<Split> splits(roles.cols());
  for (Index row = 0; row < roles.rows(); ++row) {
    for (Index col = 0; col < roles.cols(); ++col) {
      if (const std::int8_t role = roles(row, col); role == kTrain || role == kTest) {
        (role == kTrain ? splits[col].train : splits[col].test).push_back(row);
      } else if (role != 0) {
        fail("row {} of split {} is {}; use 1 to train, 2 to test and 0 to leave a row out",
             row + 1, col + 1, role);
      }
    }
  }
  return splits;
}

SplitRoles roles_of(const std::vector<Split>& splits, Index n_samples) {
  SplitRoles roles = SplitRoles::Zero(n_samples, std::ssize(splits));
  for (Index col = 0; col < roles.cols(); ++col) {
    for (const auto* rows : {&splits[col].train, &splits[col].test}) {
      for (const Index row : *rows) {
        if (row < 0 || row >= n_samples) {
          fail("split {} has the index {}, but the data has {} rows", col + 1, row, n_samples);
        }
        roles(row, col) = rows == &splits[col].train ? kTrain : kTest;
      }
    }
  }
  return roles;
}

std::string describe_empty_rows(const Dataset& data) {
  constexpr std::size_t kMostListed = 5;
  const std::vector<Index> rows = empty_rows(data.views);
  std::vector<std::string> names;
  for (std::size_t at = 0; at < std::min(rows.size(), kMostListed); ++at) {
    names.push_back(data.sample_names.empty() ? fmt::format("row {}", rows[at] + 1)
                                              : fmt::format("'{}'", data.sample_names[rows[at]]));
  }
  return rows.empty()
             ? ""
             : fmt::format("{} {} no value in any view: {}{}", rows.size(),
                           rows.size() > 1 ? "rows hold" : "row holds", fmt::join(names, ", "),
                           rows.size() > kMostListed ? " and others" : "");
}

}  // namespace viewfold
