#include "sparse/shared.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"

namespace viewfold {
namespace {

using SparsePath = std::vector<SparseComponent>;

/// The components of the last fit on these rows, if this one may start from them.
std::shared_ptr<SparsePath> sparse_path(TrainingSet& data, const SparseProblem& problem) {
  const auto fresh = [] { return std::make_shared<SparsePath>(); };
  if (!data.warm_start) {
    return fresh();
  }
  const Matrix& links = problem.links;
  return data.cached<std::shared_ptr<SparsePath>>(
      "sparse path", {links.data(), links.data() + links.size()}, fresh);
}

}  // namespace

const std::vector<Columns>& view_columns(TrainingSet& data) {
  return data.cached<std::vector<Columns>>("columns", {}, [&] {
    std::vector<Columns> all;
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      all.emplace_back(data.view(m), data.column_squares(m));
    }
    return all;
  });
}

Vector view_gains(TrainingSet& data) {
  Vector gains(data.view_count());
  for (Index m = 0; m < gains.size(); ++m) {
    gains(m) = std::sqrt(static_cast<double>(data.feature_count(m)) / data.column_squares(m).sum());
  }
  return gains;
}

std::vector<Index> falling_widths(TrainingSet& data) {
  std::vector<Index> widths;
  for (std::size_t m = 0; m < data.view_count(); ++m) {
    widths.push_back(data.feature_count(m));
  }
  std::ranges::sort(widths, std::greater());
  return widths;
}

Solution extract_components(TrainingSet& data, SparseProblem& problem, const FeatureCounts& keep,
                            Components components, const SparseSteps& steps) {
  components.preferred = keep.listed_components().value_or(components.preferred);
  components = components.within(data.rows() - 1, "the number of rows minus 1");
  const Index wanted = components.count();
  Index numbers = 0;
  for (const View& view : data.views()) {
    numbers += view.cols() + view.rows();
  }
  require_memory(3 * 8 * static_cast<double>(numbers) * static_cast<double>(wanted),
                 fmt::format("{} sparse components", wanted));

  Solution solution;
  for (const View& view : data.views()) {
    solution.weights.emplace_back(Matrix::Zero(view.cols(), wanted));
  }
  const std::shared_ptr<SparsePath> path = sparse_path(data, problem);
  Index found = 0;
  for (; found < wanted; ++found) {
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      problem.blocks[m].keep = keep(m, found);
    }
    std::optional<SparseComponent> start =
        found < std::ssize(*path) ? (*path)[found] : steps.start(found);
    if (!start) {
      break;
    }
    path->resize(std::max(std::ssize(*path), found + 1));
    const SparseComponent& component = (*path)[found] =
        sweep_from(std::move(*start), problem, problem.limits, solution.summary);
    for (std::size_t m = 0; m < data.view_count(); ++m) {
      const SparseWeights& own = component.weights[m];
      const double deviation = problem.blocks[m].columns->times(own).norm() /
                               std::sqrt(data.rows() - data.holes(m).missing.rows);
      for (std::size_t at = 0; deviation > 0 && at < own.columns.size(); ++at) {
        solution.weights[m](own.columns[at], found) = own.values[at] / deviation;
      }
    }
    steps.deflate(component);
  }
  const Index kept = components.within(found, "the rank of what the blocks share").count();
  for (Matrix& weights : solution.weights) {
    weights.conservativeResize(Eigen::NoChange, kept);
  }
  return solution;
}

Method as_sparse_method(Method method) {
  method.info.selects_features = true;
  method.adjust = [](const Settings& /*settings*/, CommonOptions& common) {
    if (common.pca) {
      fail("pca mixes all the columns, so a sparse method could select none; leave pca unset");
    }
    common.scale = common.scale == Scale::automatic ? Scale::feature : common.scale;
  };
  return method;
}

}  // namespace viewfold
