#include "sparse/sweeps.hpp"

#include <algorithm>

#include "data/dense.hpp"
#include "sparse/selector.hpp"
#include "training/iterations.hpp"

namespace viewfold {
namespace {

class Sweeps {
 public:
  Sweeps(SparseComponent start, const SparseProblem& problem)
      : problem_(problem),
        count_(std::ssize(problem.blocks)),
        found_(std::move(start)),
        order_(index_run(0, count_)) {
    found_.weights.resize(count_);
    pulling_ = mark_ = found_.scores;
    for (const SparseBlock& block : problem.blocks) {
      selectors_.emplace_back(*block.columns, block.keep);
    }
    // By width, so that the order in which the views were given does not pick the optimum.
    std::ranges::stable_sort(order_, std::greater(), [&](Index m) {
      return std::pair(found_.scores[m].isZero(0), problem.blocks[m].columns->varying().size());
    });
  }

  /// Updates every block. Returns the largest relative change in scores.
  double sweep() {
    double change = 0;
    for (const Index m : order_) {
      change = std::max(change, update(m));
    }
    damp_circles();
    return change;
  }

  /// Brings the products up to date too.
  double objective() {
    found_.products.setZero(count_, count_);
    for (Index m = 0; m < count_; ++m) {
      for (Index v = 0; v < m; ++v) {
        double product = found_.scores[m].dot(found_.scores[v]);
        for (const SparseComponent& earlier : problem_.subtracted) {
          product -= earlier.products(m, v) * overlap(earlier, m) * overlap(earlier, v);
        }
        found_.products(m, v) = found_.products(v, m) = product;
      }
    }
    return found_.products.cwiseProduct(problem_.links).sum() / 2;
  }

  SparseComponent take() { return std::move(found_); }

 private:
  /// A threshold that moves with the gradient has no objective that must rise, so the sweeps can
  /// circle a solution. Shorter steps draw such a circle in, and move no solution.
  void damp_circles() {
    constexpr Index kWindow = 30;
    constexpr double kShortestStep = 0.125;
    if (++sweeps_ % kWindow != 0) {
      return;
    }
    double progress = 0;
    for (Index m = 0; m < count_; ++m) {
      progress += (pulling_[m] - mark_[m]).norm();
    }
    if (sweeps_ > kWindow && 2 * progress < travelled_) {
      step_ = std::max(step_ / 2, kShortestStep);
    }
    mark_ = pulling_;
    travelled_ = 0;
  }

  [[nodiscard]] double overlap(const SparseComponent& earlier, Index m) const {
    return earlier.weights[m].dot(found_.weights[m]);
  }

  /// What the subtracted components take from the gradient of block m.
  [[nodiscard]] SparseWeights shift_of(Index m) const {
    SparseWeights shift;
    for (const SparseComponent& earlier : problem_.subtracted) {
      double factor = 0;
      for (Index v = 0; v < count_; ++v) {
        factor -= problem_.links(m, v) * earlier.products(m, v) * overlap(earlier, v);
      }
      const SparseWeights& own = earlier.weights[m];
      for (std::size_t at = 0; at < own.columns.size(); ++at) {
        shift.columns.push_back(own.columns[at]);
        shift.values.push_back(factor * own.values[at]);
      }
    }
    return shift;
  }

  double update(Index m) {
    constexpr double kRounding = 1e-11;
    const SparseBlock& block = problem_.blocks[m];
    const Vector pull = pull_on(problem_.links, pulling_, m);
    found_.weights[m] = selectors_[m].select(deflated(block, pull), shift_of(m),
                                             kRounding * block.columns->longest() * pull.norm());
    found_.scores[m] = deflated(block, block.columns->times(found_.weights[m]));
    const double distance = (found_.scores[m] - pulling_[m]).norm();
    const double length = std::max(pulling_[m].norm(), found_.scores[m].norm());
    pulling_[m] = (step_ * found_.scores[m]) + ((1 - step_) * pulling_[m]);
    travelled_ += step_ * distance;
    return length > 0 ? distance / length : 0;
  }

  const SparseProblem& problem_;
  Index count_;
  SparseComponent found_;
  std::vector<Index> order_;
  std::vector<Selector> selectors_;
  std::vector<Vector> pulling_;  // the scores that the other blocks see
  double step_ = 1;              // of those towards the newest scores
  Index sweeps_ = 0;
  std::vector<Vector> mark_;  // `pulling_` at the start of the window
  double travelled_ = 0;      // since then
};

}  // namespace

Vector pull_on(const Matrix& links, const std::vector<Vector>& scores, Index m) {
  Vector pull = Vector::Zero(scores[m].size());
  for (Index v = 0; v < links.cols(); ++v) {
    pull += links(m, v) * scores[v];
  }
  return pull;
}

Vector deflated(const SparseBlock& block, Vector scores) {
  for (const Vector& direction : block.removed) {
    scores -= scores.dot(direction) * direction;
  }
  return scores;
}

SparseComponent sweep_from(SparseComponent start, const SparseProblem& problem,
                           const SweepLimits& limits, Summary& summary) {
  Sweeps sweeps(std::move(start), problem);
  Summary own;
  IterationCallback step(own, "sparse weights", limits.max_iter);
  if (summary.loss_history.empty()) {
    summary.loss_history = {0};
  }
  const double earlier_loss = summary.loss_history.back();
  while (step.running()) {
    const bool converged = sweeps.sweep() <= limits.tol;
    step(earlier_loss - sweeps.objective(), converged);
  }
  std::ranges::copy(own.loss_history, std::back_inserter(summary.loss_history));
  summary.evaluations += std::ssize(own.loss_history);
  if (summary.termination != Termination::no_convergence) {
    Stop{own.termination, own.message}.record_in(summary);
  }
  return sweeps.take();
}

}  // namespace viewfold
