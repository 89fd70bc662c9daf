#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evaluate/embedded.hpp"
#include "fit/fitter.hpp"

namespace viewfold {

/// One split's rows, with what the fits on them share. Use it from one thread at a time.
class Fold {
 public:
  Fold(const Dataset& data, const Split& split);

  Model fit(const Choice& choice);

  /// Makes the next fit start from nothing.
  void forget() { fitter_.reset(); }

  Dataset train;
  Dataset test;

 private:
  std::optional<Fitter> fitter_;
};

/// Whether several folds of this data may be worked on at once. Large fits use every core anyway.
bool is_small(const Dataset& data);

/// Runs task(0) ... task(count - 1), at once or in turn.
void for_each_index(Index count, bool at_once, const std::function<void(Index)>& task);

struct Scoring {
  std::vector<Metric> metrics;
  Index knn = 1;
  std::vector<Index> recall_at;
  Index seed = 0;
  std::vector<std::string> view_names;  ///< empty for fused figures only

  [[nodiscard]] bool needs_neighbours() const;
};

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
std::vector<Figure> score(const Embedded& embedded, const Fold& fold, const Scoring& scoring);

/// The same for a guess that never looks at the views: the commonest class, the median, or any
/// partner at random.
std::vector<Figure> score_constant(const Fold& fold, const Scoring& scoring);

}  // namespace viewfold
