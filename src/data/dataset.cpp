#include "viewfold/dataset.hpp"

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

}  // namespace viewfold
