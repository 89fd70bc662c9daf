#include "viewfold/partial.hpp"

#include <fmt/format.h>

#include <cmath>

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

View one_after_another(const View& a, const View& b) {
  Matrix both(a.rows() + b.rows(), a.cols());
  both << a.to_dense(), b.to_dense();
  return {std::move(both), a.name};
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

void PartialFit::State::trim_sample() {
  const std::vector<Index> kept = first_drawn(positions, kMostHeldOut);
  // In blocks, so that a large piece is never copied whole.
  const std::vector<Index> others = all_but(kept, sample.rows());
  const Index blocks = ceil_div(std::ssize(others), 16384);
  for (Index block = 0; block < blocks; ++block) {
    const Range part = even_part(std::ssize(others), blocks, block);
    rest.merge(
        RowSums::of(sample.take_rows(std::span(others).subspan(part.first, part.count)), steps));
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
    missing_in(view);  // refuses infinity, by its row in the piece
    if (view.covariates) {
      fail("covariates need all the rows at once");
    }
  }
  piece.steps = steps_for(from_settings<CommonOptions>({{"preprocess", preprocess_}}).preprocess,
                          piece.views);
  if (std::ranges::any_of(piece.steps, is_learned)) {
    fail("clr and tf-idf need all the rows at once; in pieces, preprocess can be sqrt or log");
  }
  PartialFit other(preprocess_, first_row_ + rows());
  const Index given = piece.sample.rows();
  std::vector<Index> labelled = all_but(viewfold::empty_rows(piece.sample.views), given);
  piece.empty_rows = given - std::ssize(labelled);
  const auto rest = std::ranges::stable_partition(labelled, [&](Index row) {
    return !labels.empty() && labels.codes[row] != Labels::kUnlabelled;
  });
  const Views& all = piece.sample.views;
  piece.unlabelled =
      RowSums::of({.views = std::ssize(rest) == given ? all : take_rows(all, rest)}, piece.steps);
  labelled.erase(rest.begin(), rest.end());
  if (std::ssize(labelled) < given) {
    piece.sample = piece.sample.take_rows(labelled);
  }
  for (const Index row : labelled) {
    piece.positions.push_back(other.first_row_ + row);
  }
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
  total.unlabelled.merge(later.unlabelled);
  total.empty_rows += later.empty_rows;
  total.trim_sample();
  state_ = std::make_shared<const State>(std::move(total));
}

Views PartialFit::match(const Views& views) const {
  return state_ ? matched_to(state_->views, views) : views;
}

Index PartialFit::rows() const {
  return state_ ? state_->rest.moments.count() + state_->sample.rows() +
                      state_->unlabelled.moments.count() + state_->empty_rows
                : 0;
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
  double overlap = 1;
  const auto project = [&](const std::vector<Index>& without, const Settings& own) {
    RowSums sums = rest;
    sums.merge(RowSums::of(sample.take_rows(all_but(without, sample.rows())), steps));
    if (!method.info.needs_labels || sums.moments.count() == 0) {
      sums.merge(unlabelled);
    }
    if (sums.moments.count() == 0) {
      fail("no row so far holds a value");
    }
    overlap = sums.overlap();
    std::vector<Holes> holes = sums.take_holes(views);
    auto paired = static_cast<double>(sums.moments.count());
    for (const Holes& view : holes) {
      paired =
          std::min(paired, overlap * static_cast<double>(sums.moments.count() - view.missing.rows));
    }
    const auto varying_columns = [&](std::size_t m) {
      return sums.moments.views[m].varies(views[m].is_float32()).count();
    };
    Scaling scaling = scaling_for(method, own, views, std::llround(paired), varying_columns);
    auto data =
        std::make_shared<TrainingSet>(views, std::move(sums.moments), std::move(sums.classes),
                                      std::move(scaling), std::move(holes));
    check_suits(method.info, *data);
    data->set_seed(common.seed);
    supervise(*data, common_options(method, own), {}, {});
    return assemble_projection(method, own, data, solve(*data, own), {});
  };
  Projection projection = project({}, settings);
  check_class_weight(common.class_weight, projection.data->labels());
  const double whole_overlap = overlap;
  complete_model(projection, method, {sample, project}, Fitter::Detail::full);
  Summary& summary = projection.model.summary;
  // The products between views are sums over the rows that have both, and the variances are not.
  summary.correlations =
      (summary.correlations / std::max(whole_overlap, 1e-9)).cwiseMin(1).cwiseMax(-1);
  summary.n_unlabelled = sample.rows() > 0 ? unlabelled.moments.count() : 0;
  if (empty_rows > 0) {
    summary.warnings.push_back(
        fmt::format("{} rows hold no value in any view, and were left out", empty_rows));
  }
  return std::move(projection.model);
}

}  // namespace viewfold
