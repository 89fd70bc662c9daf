#include "fit/checks.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "base/fail.hpp"

namespace viewfold {
namespace {

void check_view(const Views& views, std::size_t m) {
  const View& view = views[m];
  const std::string name = view_name(views, m);
  if (view.absent()) {
    fail("view '{}' is absent; fitting needs every view", name);
  }
  if (view.cols() == 0) {
    fail("view '{}' has no columns", name);
  }
  if (view.rows() != views.front().rows()) {
    fail("view '{}' has {} rows but view '{}' has {}; every view needs a row per sample", name,
         view.rows(), view_name(views, 0), views.front().rows());
  }
  constexpr Index kMost = std::numeric_limits<std::int32_t>::max();
  if (view.rows() > kMost || view.cols() > kMost) {
    fail("view '{}' is {} x {}, and the limit is {} rows or columns at a time", name, view.rows(),
         view.cols(), kMost);
  }
  // Means, scales, weights and loadings all have a row per column, however sparse the view is.
  require_memory(256 * static_cast<double>(view.cols()),
                 fmt::format("a model of the {} columns of view '{}'", view.cols(), name));
  if (!view.feature_names.empty() && std::ssize(view.feature_names) != view.cols()) {
    fail("view '{}' has {} columns but {} feature names", name, view.cols(),
         view.feature_names.size());
  }
}

void check_labels(const Labels& labels, Index rows, std::string_view what) {
  if (!labels.empty() && labels.size() != rows) {
    fail("there are {0} {2}s for {1} rows; give one {2} per row", labels.size(), rows, what);
  }
  std::vector<bool> used(labels.classes.size());
  for (const Index row : labels.labelled_rows()) {
    const std::int32_t code = labels.codes[row];
    if (code < 0 || code >= labels.class_count()) {
      fail("the label code {} names none of the {} classes", code, labels.class_count());
    }
    used[code] = true;
  }
  if (std::find(used.begin(), used.end(), false) != used.end() ||
      (labels.numeric() && labels.values.size() != labels.classes.size())) {
    fail("the labels' classes do not match their codes; make them with from_text or from_numbers");
  }
}

}  // namespace

void check_shapes(const Dataset& data) {
  const Views& views = data.views;
  if (views.empty()) {
    fail("no view was given");
  }
  std::set<std::string> names;
  for (std::size_t m = 0; m < views.size(); ++m) {
    check_view(views, m);
    if (!names.insert(view_name(views, m)).second) {
      fail("two views are named '{}'; give each its own name", view_name(views, m));
    }
  }
  check_labels(data.labels, data.rows(), "label");
  check_labels(data.groups, data.rows(), "group label");
  if (const auto& codes = data.groups.codes; data.groups.unlabelled_count() > 0) {
    fail("row {} has no group; give every row one",
         std::ranges::find(codes, Labels::kUnlabelled) - codes.begin() + 1);
  }
  if (const Vector& weights = data.weights; weights.size() > 0) {
    if (weights.size() != data.rows()) {
      fail("there are {} sample weights for {} rows; give one per row", weights.size(),
           data.rows());
    }
    if (!weights.allFinite() || weights.minCoeff() < 0 || weights.maxCoeff() == 0) {
      fail("the sample weights must be finite and not negative, and not all zero");
    }
  }
  with_covariates(views, data.covariates);  // checks their lengths
  if (!data.sample_names.empty() && std::ssize(data.sample_names) != data.rows()) {
    fail("there are {} sample names for {} rows", data.sample_names.size(), data.rows());
  }
}

void check_suits(const MethodInfo& method, const TrainingSet& data) {
  if (data.rows() < 2) {
    fail("fitting needs at least 2 samples, but there {}",
         data.rows() == 1 ? "is 1 sample" : "are none");
  }
  if (data.view_count() < 2 && !method.yardstick) {
    fail("{} needs at least two views, but one was given; add a view or split this one by columns",
         method.name);
  }
  if (data.view_count() > 2 && method.two_views_only) {
    fail("{} is defined for two views only, but {} were given; pick two, or use another method",
         method.name, data.view_count());
  }
  if (!method.needs_labels) {
    return;
  }
  if (data.labels().empty()) {
    fail("{} needs labels; give a class for each row, or use a method that needs none",
         method.name);
  }
  if (data.labels().class_count() == 1) {
    fail("{} needs at least two classes, but every row is of one class, '{}'", method.name,
         data.labels().classes.front());
  }
  if (data.labels().class_count() == data.rows() && !method.predicts_numbers) {
    fail(
        "{} needs a class with at least two rows, but every row has its own label; group the "
        "labels into classes, or use a method that needs none",
        method.name);
  }
}

}  // namespace viewfold
