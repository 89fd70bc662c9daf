#include "contrastive/optimisers.hpp"

#include <lbfgs.h>

#include <cmath>
#include <exception>
#include <limits>
#include <memory>
#include <new>

#include "base/fail.hpp"

namespace viewfold {
namespace {

/// libLBFGS is C, so nothing may be thrown through it: a failure is held here until it returns.
struct Search {
  const Objective* objective;
  Matrix* weights;
  Index max_iter;
  double tolerance;
  Stage stage{"mfedch", 0};
  Summary summary{.stop_reason = "the loss cannot be lowered further at this precision"};
  std::exception_ptr failure;

  static double evaluate(void* self, const double* x, double* gradient, int /*size*/,
                         double /*step*/) {
    Search& search = *static_cast<Search*>(self);
    const Index rows = search.weights->rows();
    const Index cols = search.weights->cols();
    Eigen::Map<Matrix> gradient_at(gradient, rows, cols);
    try {
      if (!search.failure) {
        const double loss =
            (*search.objective)(Eigen::Map<const Matrix>(x, rows, cols), gradient_at);
        if (!std::isfinite(loss) || !gradient_at.allFinite()) {
          fail("the loss did not stay finite; the data or an option is too extreme in scale");
        }
        if (search.summary.evaluations++ == 0) {
          search.summary.loss_history.push_back(loss);
        }
        search.stage.advance();
        return loss;
      }
    } catch (...) {
      search.failure = std::current_exception();
    }
    gradient_at.setZero();
    return std::numeric_limits<double>::max();
  }

  /// Called at each accepted point. Anything but 0 ends the search.
  static int accept(void* self, const double* x, const double* /*gradient*/, double loss,
                    double /*x_norm*/, double /*gradient_norm*/, double /*step*/, int /*size*/,
                    int iteration, int /*evaluations*/) {
    Search& search = *static_cast<Search*>(self);
    if (search.failure) {
      return 1;
    }
    std::copy_n(x, search.weights->size(), search.weights->data());
    const bool converged = std::abs(search.summary.loss_history.back() - loss) < search.tolerance;
    search.summary.loss_history.push_back(loss);
    if (converged || iteration >= search.max_iter) {
      search.summary.stop_reason = converged ? "converged" : "reached max_iter";
      return 1;
    }
    return 0;
  }
};

}  // namespace

Summary minimise(const Objective& objective, Matrix& weights, Index max_iter, double tolerance) {
  if (max_iter == 0) {
    Matrix gradient(weights.rows(), weights.cols());
    return {.loss_history = {objective(weights, gradient)},
            .evaluations = 1,
            .stop_reason = "reached max_iter"};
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

  Search search{&objective, &weights, max_iter, tolerance};
  const int status =
      lbfgs(size, x.get(), nullptr, Search::evaluate, Search::accept, &search, &parameters);
  if (search.failure) {
    std::rethrow_exception(search.failure);
  }
  if (status == LBFGSERR_OUTOFMEMORY) {
    throw std::bad_alloc();
  }
  return search.summary;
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
