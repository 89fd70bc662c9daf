#include "viewfold/covariates.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "viewfold/view.hpp"

namespace viewfold {

Covariate Covariate::of(std::string name, const Labels& column) {
  Covariate covariate{std::move(name), Vector::Constant(column.size(), std::nan(""))};
  for (const Index row : column.labelled_rows()) {
    covariate.values(row) = column.numeric() ? column.value_of(row) : column.codes[row];
  }
  if (!column.numeric()) {
    covariate.levels = column.classes;
  }
  return covariate;
}

Covariates take_rows(const Covariates& covariates, std::span<const Index> chosen) {
  Covariates part;
  for (const Covariate& covariate : covariates) {
    part.push_back({covariate.name, Vector(chosen.size()), covariate.levels});
    for (Index at = 0; at < std::ssize(chosen); ++at) {
      part.back().values(at) = covariate.values(chosen[at]);
    }
  }
  return part;
}

Views with_covariates(Views views, const Covariates& covariates) {
  if (covariates.empty()) {
    return views;
  }
  const auto shared = std::make_shared<const Covariates>(covariates);
  for (View& view : views) {
    for (const Covariate& covariate : covariates) {
      if (!view.absent() && covariate.values.size() != view.rows()) {
        fail("the covariate '{}' has {} values for {} rows; give one per row", covariate.name,
             covariate.values.size(), view.rows());
      }
    }
    view.covariates = shared;
  }
  return views;
}

}  // namespace viewfold
