#include "model/termination.hpp"

namespace viewfold {

std::string Summary::convergence_warning() const {
  const char* fix = message == kReachedMaxIter.message ? "raise max_iter" : "lower n_components";
  return termination == Termination::no_convergence
             ? "the solver did not converge (" + message + "); " + fix
             : "";
}

}  // namespace viewfold
