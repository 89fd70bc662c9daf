#include "viewfold/correlations.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "data/column_stats.hpp"
#include "data/preprocess.hpp"
#include "fit/fitter.hpp"
#include "fit/stand_ins.hpp"
#include "model/correlation_terms.hpp"
#include "viewfold/correlations.hpp"
#include "viewfold/evaluate.hpp"

namespace viewfold {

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
  constexpr double kRounding = 1e-6;
  const RunScope scope({});
  const Views matched = model.match(views);
  for (std::size_t m = 0; m < matched.size(); ++m) {
    if (matched[m].absent()) {
      continue;
    }
    const Preprocessor& fitted = model.views[m].preprocessor;
    const ColumnStats stats = ColumnStats::of(completed(fitted, matched[m]));
    if (stats.count != model.summary.n_samples ||
        (stats.mean - fitted.mean).norm() > kRounding * (stats.greatest - stats.least).norm()) {
      return false;
    }
  }
  return true;
}

}  // namespace viewfold
