#include "evaluate/race.hpp"
#include "evaluate/search.hpp"
#include "evaluate/usage.hpp"

namespace viewfold {

TrialScores score_trials(const Dataset& data, const std::string& method,
                         const std::vector<Settings>& trials, const TuneOptions& options,
                         const Control& control) {
  const RunScope scope(control);
  require_positive(options.knn.value_or(1), "knn");
  require_positive(options.recall_at, "recall_at");
  const Settings shared = trials.empty() ? Settings() : trials.front();
  Race race(data, metric_to_tune(data, options, shared), options);
  for (const Settings& settings : trials) {
    race.best_of({race.enter({.method = method, .settings = settings})});  // runs every fold
  }
  return race.scores();
}

}  // namespace viewfold
