#pragma once

#include <string_view>

#include "viewfold/model.hpp"

namespace viewfold {

/// One way for a solver to end. A model file keeps only the message, so none may be reworded.
struct Stop {
  Termination termination;
  std::string_view message;

  void record_in(Summary& summary) const {
    summary.termination = termination;
    summary.message = message;
  }
};

inline constexpr Stop kConverged{Termination::converged, "converged"};
inline constexpr Stop kAtPrecision{Termination::converged,
                                   "the loss cannot be lowered further at this precision"};
inline constexpr Stop kHeldOutSettled{Termination::converged,
                                      "recall on held-out rows stopped rising"};
inline constexpr Stop kScheduleDone{Termination::fixed_schedule,
                                    "took the max_iter steps of its schedule"};
inline constexpr Stop kReachedMaxIter{Termination::no_convergence, "reached max_iter"};
inline constexpr Stop kEigenvectorsUnconverged{
    Termination::no_convergence, "the eigenvectors had not settled at the iteration limit"};

inline Termination termination_of(std::string_view message) {
  for (const Stop& stop : {kConverged, kAtPrecision, kHeldOutSettled, kScheduleDone,
                           kReachedMaxIter, kEigenvectorsUnconverged}) {
    if (stop.message == message) {
      return stop.termination;
    }
  }
  return Termination::closed_form;
}

}  // namespace viewfold
