#pragma once

#include <cmath>

#include "base/parallel.hpp"
#include "model/termination.hpp"

namespace viewfold {

/// What every iterative solver calls after a step. It keeps the loss history, shows progress, lets
/// the user interrupt, and records why the solver stopped.
class IterationCallback {
 public:
  /// `at_limit` is what it means to have taken `max_iter` steps. `summary` must outlive this.
  IterationCallback(Summary& summary, std::string_view name, Index max_iter,
                    const Stop& at_limit = kReachedMaxIter)
      : summary_(&summary), stage_(name, max_iter), steps_left_(max_iter) {
    (max_iter == 0 ? kScheduleDone : at_limit).record_in(summary);  // 0 asks for no training
  }

  void start(double loss) { summary_->loss_history = {loss}; }

  [[nodiscard]] bool running() const { return steps_left_ > 0; }

  /// How far `loss` is from the last one.
  [[nodiscard]] double change(double loss) const {
    return std::abs(loss - summary_->loss_history.back());
  }

  void operator()(double loss, bool converged) {
    summary_->loss_history.push_back(loss);
    steps_left_ = converged ? 0 : steps_left_ - 1;
    if (converged) {
      kConverged.record_in(*summary_);
    }
    stage_.advance();
  }

 private:
  Summary* summary_;
  Stage stage_;
  Index steps_left_;
};

}  // namespace viewfold
