#include "viewfold/correlations.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "data/column_stats.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "fit/assemble.hpp"
#include "fit/fitter.hpp"
#include "fit/registry.hpp"
#include "fit/stand_ins.hpp"
#include "model/correlation_terms.hpp"
#include "model/needed_columns.hpp"
#include "viewfold/evaluate.hpp"

namespace viewfold {
namespace {

constexpr double kSameStatistic = 1e-6;

/// Whether some kind of scaling of these rows gives the model's factors.
bool has_fitted_scale(const Model& model, const Preprocessor& fitted, const View& stepped) {
  const auto damping = common_options(find_method(model.method), model.settings).damping;
  return std::ranges::any_of(
      std::array{Scale::feature, Scale::view, Scale::soft, Scale::none}, [&](Scale scale) {
        TrainingSet rows({stepped}, {}, {scale, damping.value_or(0)});
        const Vector own = (fitted.scale.array() > 0).select(rows.preprocessor(0).scale, 0);
        return own.isApprox(fitted.scale, kSameStatistic);
      });
}

bool is_training_view(const Model& model, std::size_t m, const View& given) {
  const Summary& summary = model.summary;
  const Preprocessor& fitted = model.views[m].preprocessor;
  const View stepped = after_step(fitted, given);
  const Index absent = summary.missing.empty() ? 0 : summary.missing[m].rows;
  if (given.rows() - missing_in(stepped).rows != summary.n_samples - absent) {
    return false;
  }
  // Such a model is centred on its labelled rows, but scaled on all.
  if (summary.n_unlabelled > 0 && method_info(model.method).needs_labels) {
    return has_fitted_scale(model, fitted, stepped);
  }
  const ColumnStats stats =
      ColumnStats::of(is_finite(stepped) ? stepped : filled(stepped, fitted.mean));
  const std::vector<Index> needed = needed_columns(model, model.views[m]);
  return (stats.mean - fitted.mean)(needed).norm() <=
         kSameStatistic * (stats.greatest - stats.least)(needed).norm();
}

}  // namespace

Vector correlations(const Model& model, const Views& views, const Control& control) {
  std::vector<Matrix> scores = model.transform_views(views, control);
  std::erase_if(scores, [](const Matrix& view) { return view.cols() == 0; });
  if (model.summary.correlations.size() == 0 || scores.size() < 2 || scores.front().rows() < 2) {
    fail("correlations need two rows, two views and a method that projects them");
  }
  return correlation_terms(scores).colwise().mean();
}

Vector held_out_correlations(const Dataset& data, std::string_view method, const Settings& settings,
                             const Control& control) {
  constexpr Index kFolds = 5;
  constexpr Index kLeastFold = 4;
  constexpr Index kEnoughTested = 500;
  const RunScope scope(control);
  const Index units = data.groups.empty() ? data.rows() : data.groups.class_count();
  const Index folds = std::min({kFolds, units, data.rows() / kLeastFold});
  if (folds < 2) {
    fail("holding rows out needs at least {} rows, in two groups or more", 2 * kLeastFold);
  }
  Index most_rows = 10000;  // with 20 rows a column as well, more would hardly change the figure
  for (const View& view : data.views) {
    most_rows += 20 * view.cols();
  }
  const auto seed = from_settings<CommonOptions>(settings).seed;
  Dataset whole = StandIns(data).to_fit(method, settings);
  whole.splits.clear();
  Vector sum;
  Index tested = 0;
  for (Split& split :
       make_splits(whole, {.folds = folds, .metrics = {Metric::correlation}, .seed = seed})) {
    if (tested >= kEnoughTested || split.test.size() < 2) {
      continue;
    }
    for (std::vector<Index>* rows : {&split.train, &split.test}) {
      Random(seed).shuffle(*rows);
      rows->resize(std::min(std::ssize(*rows), most_rows));
      std::sort(rows->begin(), rows->end());
    }
    Dataset train = whole.take_rows(split.train);
    const Vector own = static_cast<double>(split.test.size()) *
                       correlations(Fitter(train).fit(method, settings, Fitter::Detail::described),
                                    whole.take_rows(split.test).views);
    const Index shared = std::min(sum.size(), own.size());
    sum = tested == 0 ? own : Vector(sum.head(shared) + own.head(shared));
    tested += std::ssize(split.test);
  }
  return sum / static_cast<double>(tested);
}

bool is_training_set(const Model& model, const Views& views) {
  const RunScope scope({});
  const Views matched = model.match(views);
  return std::ranges::all_of(index_run(0, std::ssize(matched)), [&](Index m) {
    return matched[m].absent() || is_training_view(model, m, matched[m]);
  });
}

}  // namespace viewfold
