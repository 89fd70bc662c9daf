#include "contrastive/optimisers.hpp"

#include <lbfgs.h>

#include <cmath>
#include <exception>
#include <limits>
#include <memory>
#include <new>

#include "base/fail.hpp"
#include "training/iterations.hpp"

namespace viewfold {
namespace {

/// libLBFGS is C, so nothing may be thrown through it: a failure is held here until it returns.
struct LbfgsRun {
  const Objective* objective;
  Matrix* weights;
  double tolerance;
  Summary* summary;
  IterationCallback* callback;
  std::exception_ptr failure;

  template <class Step>
  void guard(Step step) {
    try {
      if (!failure) {
        step();
      }
    } catch (...) {
      failure = std::current_exception();
    }
  }

  static double evaluate(void* self, const double* x, double* gradient_values, int /*size*/,
                         double /*step*/) {
    LbfgsRun& run = *static_cast<LbfgsRun*>(self);
    Eigen::Map<Matrix> gradient(gradient_values, run.weights->rows(), run.weights->cols());
    double loss = 0;
    run.guard([&] {
      loss =
          (*run.objective)(Eigen::Map<const Matrix>(x, gradient.rows(), gradient.cols()), gradient);
      if (!std::isfinite(loss) || !gradient.allFinite()) {
        fail("the loss did not stay finite; the data or an option is too extreme in scale");
      }
      if (run.summary->evaluations++ == 0) {
        run.callback->start(loss);
      }
    });
    if (run.failure) {
      gradient.setZero();
      return std::numeric_limits<double>::max();
    }
    return loss;
  }

  /// Called at each accepted point. Anything but 0 ends the run.
  static int accept(void* self, const double* x, const double* /*gradient*/, double loss,
                    double /*x_norm*/, double /*gradient_norm*/, double /*step*/, int /*size*/,
                    int /*iteration*/, int /*evaluations*/) {
    LbfgsRun& run = *static_cast<LbfgsRun*>(self);
    run.guard([&] {
      std::copy_n(x, run.weights->size(), run.weights->data());
      (*run.callback)(loss, run.callback->change(loss) < run.tolerance);
    });
    return run.failure || !run.callback->running() ? 1 : 0;
  }
};

}  // namespace

Summary minimise(const Objective& objective, Matrix& weights, Index max_iter, double tolerance) {
  Summary summary;
  IterationCallback callback(summary, "mfedch", max_iter);
  if (!callback.running()) {
    Matrix gradient(weights.rows(), weights.cols());
    callback.start(objective(weights, gradient));
    summary.evaluations = 1;
    return summary;
  }
  if (weights.size() > std::numeric_limits<int>::max()) {
    fail("{} weights are more than the optimiser can hold; lower n_components", weights.size());
  }
  constexpr double kCopiesHeld = 24;
  require_memory(kCopiesHeld * 8 * static_cast<double>(weights.size()), "the optimiser");
  const int size = static_cast<int>(weights.size());
  const std::unique_ptr<double, decltype(&lbfgs_free)> x(lbfgs_malloc(size), lbfgs_free);
  if (!x) {
    throw std::bad_alloc();
  }
  std::copy_n(weights.data(), size, x.get());
  lbfgs_parameter_t parameters;
  lbfgs_parameter_init(&parameters);
  parameters.epsilon = 1e-12;  // only an exactly flat loss; otherwise `tolerance` decides
  parameters.max_linesearch = 12;

  LbfgsRun run{&objective, &weights, tolerance, &summary, &callback};
  const int status =
      lbfgs(size, x.get(), nullptr, LbfgsRun::evaluate, LbfgsRun::accept, &run, &parameters);
  if (run.failure) {
    std::rethrow_exception(run.failure);
  }
  if (status == LBFGSERR_OUTOFMEMORY) {
    throw std::bad_alloc();
  }
  if (callback.running()) {  // the line search gave up, or the gradient is zero
    kAtPrecision.record_in(summary);
  }
  return summary;
}

void Adam::step(Matrix& parameters, const Matrix& gradient, double rate) {
  constexpr double kBeta1 = 0.9;
  constexpr double kBeta2 = 0.999;
  constexpr double kEpsilon = 1e-8;
  if (steps_++ == 0) {
    first_moment_ = second_moment_ = Matrix::Zero(gradient.rows(), gradient.cols());
  }
  first_moment_ += (1 - kBeta1) * (gradient - first_moment_);
  second_moment_ += (1 - kBeta2) * (gradient.cwiseAbs2() - second_moment_);
  const double step = rate / (1 - std::pow(kBeta1, steps_));
  const double bias_correction = 1 - std::pow(kBeta2, steps_);
  if (scaling_ == Scaling::whole) {
    parameters -=
        first_moment_ * (step / (std::sqrt(second_moment_.sum() / bias_correction) + kEpsilon));
  } else {
    parameters.array() -= step * first_moment_.array() /
                          ((second_moment_.array() / bias_correction).sqrt() + kEpsilon);
  }
}

}  // namespace viewfold
