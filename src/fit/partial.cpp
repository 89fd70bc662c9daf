#include "viewfold/partial.hpp"

#include <fmt/format.h>

#include "base/fail.hpp"
#include "fit/assemble.hpp"
#include "fit/checks.hpp"
#include "fit/partial_state.hpp"
#include "fit/registry.hpp"

namespace viewfold {
namespace {

ClassMeans class_means(const Views& views, const Labels& labels, const Moments& moments) {
  if (labels.empty()) {
    return {};
  }
  std::vector<Index> first_rows;
  ClassMeans result{.counts = Vector(labels.class_count()),
                    .means = Matrix(labels.class_count(), moments.products.cols())};
  for (const std::vector<Index>& members : labels.members()) {
    result.counts(std::ssize(first_rows)) = static_cast<double>(members.size());
    first_rows.push_back(members.front());
  }
  result.classes = labels.take_rows(first_rows);
  const SparseMatrix membership = class_membership(labels);
  Index first = 0;
  for (std::size_t m = 0; m < views.size(); ++m) {
    const Vector& mean = moments.views[m].mean;
    const Matrix sums = ScaledView(views[m], mean, Vector::Ones(mean.size()))
                            .combine(membership, {0, labels.class_count()});
    result.means.middleCols(first, mean.size()) =
        (result.counts.cwiseInverse().asDiagonal() * sums).rowwise() + mean.transpose();
    first += mean.size();
  }
  return result;
}

ClassMeans merged(const ClassMeans& a, const ClassMeans& b) {
  if (a.classes.empty() != b.classes.empty() || a.classes.numeric() != b.classes.numeric()) {
    fail("the pieces disagree on their labels: give all of them numbers, all text, or all none");
  }
  if (a.classes.empty()) {
    return {};
  }
  const auto joined = [](auto first, const auto& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  const Labels both = a.classes.numeric()
                          ? Labels::from_numbers(joined(a.classes.values, b.classes.values))
                          : Labels::from_text(joined(a.classes.classes, b.classes.classes));
  ClassMeans result{.counts = Vector::Zero(both.class_count()),
                    .means = Matrix::Zero(both.class_count(), a.means.cols())};
  std::vector<Index> entries(both.class_count());
  for (Index entry = 0; entry < both.size(); ++entry) {
    const bool in_a = entry < a.counts.size();
    const ClassMeans& from = in_a ? a : b;
    const Index own = in_a ? entry : entry - a.counts.size();
    const Index code = both.codes[entry];
    result.counts(code) += from.counts(own);
    result.means.row(code) +=
        (from.means.row(own) - result.means.row(code)) * (from.counts(own) / result.counts(code));
    entries[code] = entry;
  }
  result.classes = both.take_rows(entries);
  return result;
}

void check_same_columns(const Views& earlier, const Views& later) {
  if (earlier.size() != later.size()) {
    fail("this piece has {} views, but earlier ones had {}", later.size(), earlier.size());
  }
  for (std::size_t m = 0; m < earlier.size(); ++m) {
    const bool both_named = !earlier[m].feature_names.empty() && !later[m].feature_names.empty();
    if (earlier[m].cols() != later[m].cols() ||
        (!later[m].name.empty() && later[m].name != view_name(earlier, m)) ||
        (both_named && earlier[m].feature_names != later[m].feature_names)) {
      fail(
          "view '{}' ({} columns) does not match view '{}' ({} columns) of the earlier pieces; "
          "give "
          "the same views and columns, in the same order",
          view_name(later, m), later[m].cols(), view_name(earlier, m), earlier[m].cols());
    }
  }
}

/// A later piece finds its places as new data does in a model.
Views matched_to(const Views& earlier, const Views& later) {
  Model shape;
  for (std::size_t m = 0; m < earlier.size(); ++m) {
    shape.views.push_back({.name = view_name(earlier, m),
                           .feature_names = earlier[m].feature_names,
                           .mean = Vector::Zero(earlier[m].cols())});
  }
  return shape.match(later);
}

}  // namespace

void PartialFit::add(const Views& views, const Labels& labels, const Control& control) {
  const RunScope scope(control);
  const Views matched = state_ ? matched_to(state_->views, views) : views;
  check_shapes({.views = matched, .labels = labels});
  if (matched.front().rows() == 0) {
    return;
  }
  // There is no second look at these rows, so their products get all the digits the first time.
  State piece{.moments = Moments::of(matched, Moments::Precision::float64)};
  for (std::size_t m = 0; m < matched.size(); ++m) {
    if (!piece.moments.views[m].finite()) {
      require_finite(matched[m], view_name(matched, m));
    }
    piece.views.push_back(matched[m].take_rows({}));
  }
  piece.classes = class_means(matched, labels, piece.moments);
  PartialFit other;
  other.state_ = std::make_shared<const State>(std::move(piece));
  merge(other);
}

void PartialFit::merge(const PartialFit& other) {
  if (!state_ || !other.state_) {
    state_ = state_ ? state_ : other.state_;
    return;
  }
  check_same_columns(state_->views, other.state_->views);
  State total{state_->views, state_->moments, merged(state_->classes, other.state_->classes)};
  total.moments.merge(other.state_->moments);
  state_ = std::make_shared<const State>(std::move(total));
}

Index PartialFit::rows() const { return state_ ? state_->moments.count() : 0; }

const PartialFit::State& PartialFit::state() const {
  if (!state_) {
    fail("no rows have been given yet");
  }
  return *state_;
}

Model PartialFit::fit(std::string_view method_name, const Settings& settings,
                      const Control& control) const {
  const RunScope scope(control);
  const Method& method = find_method(method_name);
  if (!method.info.from_moments) {
    std::vector<std::string> able;
    for (const MethodInfo& info : methods()) {
      if (info.from_moments) {
        able.push_back(info.name);
      }
    }
    fail("{} needs all the rows at once, so it cannot be fitted in pieces; these can: {}",
         method_name, fmt::join(able, ", "));
  }
  return state().fit(method, settings, method.solve);
}

Model PartialFit::State::fit(const Method& method, const Settings& given,
                             const decltype(Method::solve)& solve) const {
  const Settings settings = resolve_settings(method.info.name, given);
  const CommonOptions common = common_options(method, settings);
  if (common.pca) {
    fail("the pca option needs all the rows at once; leave it unset when fitting in pieces");
  }
  const auto varying_columns = [&](std::size_t m) {
    return moments.views[m].varies(views[m].is_float32()).count();
  };
  TrainingSet data(views, moments, classes,
                   scaling_for(method, settings, views, moments.count(), varying_columns));
  check_suits(method.info, data);
  data.set_seed(common.seed);
  return assemble_model(method, settings, data, solve(data, settings), {}, Fitter::Detail::full);
}

}  // namespace viewfold
