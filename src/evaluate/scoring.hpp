#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evaluate/embedded.hpp"
#include "evaluate/judge.hpp"
#include "fit/fitter.hpp"
#include "fit/stand_ins.hpp"

namespace viewfold {

struct Scoring {
  std::vector<Metric> metrics;
  std::optional<Index> knn;
  std::vector<Index> recall_at;
  Index seed = 0;
  std::vector<std::string> view_names;  ///< empty for fused figures only
  bool warm_start = false;              ///< whether the fits on a fold follow a path
  /// Whether k-means runs on the training rows and assigns the test rows, as a clusterer does.
  bool assigns = false;

  [[nodiscard]] bool predicts() const;
  /// Whether every metric of predictions is one of numbers.
  [[nodiscard]] bool predicts_numbers() const;
  /// `settings`, with the head and the target that these metrics call for unless they are set.
  [[nodiscard]] Settings completed(Settings settings) const;
};

/// One split's rows, with what the fits on them share. Use it from one thread at a time.
class Fold {
 public:
  Fold(const Dataset& data, const Split& split);

  /// With the heads that `scoring` will ask for.
  Model fit(const Choice& choice, const Scoring& scoring);

  /// Makes the next fit start from nothing.
  void forget() { fitter_.reset(); }

  Dataset train;
  Dataset test;

 private:
  std::optional<Fitter> fitter_;
};

/// One split of a data set and of its stand-ins. Each fold is made on first use.
class SplitFolds {
 public:
  SplitFolds(StandIns& data, const Split& split) : data_(data), split_(split) {}

  /// The cheapest on which `choice` gives the model that the data itself would.
  Fold& to_fit(const Choice& choice) { return of(data_.to_fit(choice.method, choice.settings)); }
  Fold& to_choose() { return of(data_.to_choose()); }
  Fold& plain() { return of(data_.data()); }

 private:
  Fold& of(const Dataset& data) { return folds_.try_emplace(&data, data, split_).first->second; }

  StandIns& data_;
  const Split& split_;
  std::map<const Dataset*, Fold> folds_;
};

/// Runs task(0) ... task(count - 1), at once or in turn.
void for_each_index(Index count, bool at_once, const std::function<void(Index)>& task);

/// One number for one split.
struct Figure {
  std::string metric;
  Score::Of of = Score::Of::fused;
  std::string view;
  double value = 0;
  Vector rows;  ///< per test row, where the value is their mean
  std::vector<double> curve;

  [[nodiscard]] bool measures_as(const Figure& other) const {
    return metric == other.metric && of == other.of && view == other.view;
  }
};

/// A smooth count of 1-NN errors, from 0 to 1: with a and b a test row's distances to the nearest
/// training rows of its own and of another class, the mean of 1 / (1 + exp(10 (b - a) / (b + a))).
double soft_error(const Embedded& embedded, const Labels& train, const Labels& test);

/// The figures that are defined for this embedding, in the order of the metrics.
/// If `tally` is given, it gets the fused predictions of classes, among `all`.
std::vector<Figure> score(const Embedded& embedded, const Fold& fold, const Scoring& scoring,
                          Tally* tally = nullptr, const Labels& all = {});

/// The same for a guess that never looks at the views: the commonest class, the median, or any
/// partner at random.
std::vector<Figure> score_constant(const Fold& fold, const Scoring& scoring);

}  // namespace viewfold
