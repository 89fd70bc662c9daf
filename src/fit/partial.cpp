#include "viewfold/partial.hpp"

#include <fmt/format.h>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "fit/assemble.hpp"
#include "fit/checks.hpp"
#include "fit/partial_state.hpp"
#include "fit/registry.hpp"
#include "heads/held_out.hpp"
#include "training/target.hpp"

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

Labels one_after_another(const Labels& a, const Labels& b) {
  if (a.empty() != b.empty() || a.numeric() != b.numeric()) {
    fail("the pieces disagree on their labels: give all of them numbers, all text, or all none");
  }
  std::vector<double> numbers;
  std::vector<std::string> texts;
  for (const Labels* labels : {&a, &b}) {
    for (Index row = 0; row < labels->size(); ++row) {
      a.numeric() ? numbers.push_back(labels->value_of(row))
                  : texts.push_back(labels->name_of(row));
    }
  }
  return a.numeric() ? Labels::from_numbers(numbers) : Labels::from_text(texts);
}

View one_after_another(const View& a, const View& b) {
  Matrix both(a.rows() + b.rows(), a.cols());
  both << a.to_dense(), b.to_dense();
  return {std::move(both), a.name};
}

ClassMeans merged(const ClassMeans& a, const ClassMeans& b) {
  if (a.classes.empty()) {
    return {};
  }
  const Labels both = one_after_another(a.classes, b.classes);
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
                           .preprocessor = {.mean = Vector::Zero(earlier[m].cols())}});
  }
  return shape.match(later);
}

}  // namespace

RowSums RowSums::of(const Dataset& rows, const std::vector<Step>& steps) {
  if (rows.rows() == 0) {
    return {};
  }
  Views views = rows.views;
  for (std::size_t m = 0; m < steps.size(); ++m) {
    views[m] = after_step({.step = steps[m]}, views[m]);
  }
  // There is no second look at these rows, so their products get all the digits the first time.
  RowSums sums{Moments::of(views, Moments::Precision::float64)};
  sums.classes = class_means(views, rows.labels, sums.moments);
  return sums;
}

void RowSums::merge(const RowSums& other) {
  if (other.moments.count() > 0) {
    classes = moments.count() > 0 ? merged(classes, other.classes) : other.classes;
    moments.merge(other.moments);
  }
}

void PartialFit::State::trim_sample() {
  const std::vector<Index> kept = first_drawn(positions, sample.labels.empty() ? 0 : kMostHeldOut);
  // In blocks, so that a large piece is never copied whole.
  const std::vector<Index> others = all_but(kept, sample.rows());
  const Index blocks = ceil_div(std::ssize(others), 16384);
  for (Index block = 0; !kept.empty() && block < blocks; ++block) {
    const Range part = even_part(std::ssize(others), blocks, block);
    rest.merge(
        RowSums::of(sample.take_rows(std::span(others).subspan(part.first, part.count)), steps));
  }
  if (kept.empty()) {
    rest.merge(RowSums::of(sample, steps));
  }
  sample = sample.take_rows(kept);
  const std::vector<Index> before = std::exchange(positions, {});
  for (const Index row : kept) {
    positions.push_back(before[row]);
  }
}

void PartialFit::add(const Views& views, const Labels& labels, const Control& control) {
  const RunScope scope(control);
  State piece{.sample = {.views = match(views), .labels = labels}};
  check_shapes(piece.sample);
  if (piece.sample.rows() == 0) {
    return;
  }
  for (std::size_t m = 0; m < piece.sample.views.size(); ++m) {
    View& view = piece.sample.views[m];
    piece.views.push_back(view.take_rows({}));
    view.name = view_name(piece.sample.views, m);
    if (!ColumnStats::of(view).finite()) {
      require_finite(view, view.name);
    }
  }
  piece.steps = steps_for(from_settings<CommonOptions>({{"preprocess", preprocess_}}).preprocess,
                          piece.views);
  if (std::ranges::any_of(piece.steps, is_learned)) {
    fail("clr and tf-idf need all the rows at once; in pieces, preprocess can be sqrt or log");
  }
  PartialFit other(preprocess_, first_row_ + rows());
  piece.positions = index_run(other.first_row_, piece.sample.rows());
  piece.trim_sample();
  other.state_ = std::make_shared<const State>(std::move(piece));
  merge(other);
}

void PartialFit::merge(const PartialFit& other) {
  if (!state_ || !other.state_) {
    *this = other.state_ ? other : *this;
    return;
  }
  const RunScope scope({});
  const State& later = *other.state_;
  check_same_columns(state_->views, later.views);
  if (state_->steps != later.steps) {
    fail("the pieces disagree on preprocess");
  }
  State total = *state_;
  total.sample.labels = one_after_another(total.sample.labels, later.sample.labels);
  for (std::size_t m = 0; m < later.views.size(); ++m) {
    total.sample.views[m] = one_after_another(total.sample.views[m], later.sample.views[m]);
  }
  for (const Index position : later.positions) {
    total.positions.push_back(position - other.first_row_ + first_row_ + rows());
  }
  total.rest.merge(later.rest);
  total.trim_sample();
  state_ = std::make_shared<const State>(std::move(total));
}

Views PartialFit::match(const Views& views) const {
  return state_ ? matched_to(state_->views, views) : views;
}

Index PartialFit::rows() const {
  return state_ ? state_->rest.moments.count() + state_->sample.rows() : 0;
}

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
  if (steps_for(common.preprocess, views) != steps) {
    fail("preprocess must be the same for the fit as it was for the pieces");
  }
  const auto project = [&](const std::vector<Index>& without, const Settings& own) {
    RowSums sums = rest;
    sums.merge(RowSums::of(sample.take_rows(all_but(without, sample.rows())), steps));
    const auto varying_columns = [&](std::size_t m) {
      return sums.moments.views[m].varies(views[m].is_float32()).count();
    };
    Scaling scaling = scaling_for(method, own, views, sums.moments.count(), varying_columns);
    auto data = std::make_shared<TrainingSet>(views, std::move(sums.moments),
                                              std::move(sums.classes), std::move(scaling));
    check_suits(method.info, *data);
    data->set_seed(common.seed);
    supervise(*data, common_options(method, own), {}, {});
    return assemble_projection(method, own, data, solve(*data, own), {});
  };
  Projection projection = project({}, settings);
  check_class_weight(common.class_weight, projection.data->labels());
  complete_model(projection, method, {sample, project}, Fitter::Detail::full);
  return std::move(projection.model);
}

}  // namespace viewfold
