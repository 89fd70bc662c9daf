#include "contrastive/stochastic_solver.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "contrastive/anchored_solver.hpp"
#include "contrastive/canonical_start.hpp"
#include "contrastive/rounds.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "linalg/factor.hpp"
#include "training/iterations.hpp"

// A step on a batch is P_m -= rate * tau * B_m^-1 dL/dP_m, where B_m is the view's shrunk
// covariance. That is plain SGD on whitened rows, at the cost of one small product and with no
// whitened copy. The arithmetic is float32 for any data: its rounding is far below the noise of a
// batch.
namespace viewfold {
namespace {

constexpr Index kStochasticBatch = 512;
constexpr double kStochasticTau = 0.07;
constexpr double kLeastGain = 0.02;  // in held-out recall, for another pass
constexpr Index kMostHeldOut = 512;
constexpr Index kMostPasses = 20;

/// Some rows of the views, wherever those are held.
struct RowsAtHand {
  std::vector<ScaledView> views;
  std::vector<Index> positions;      ///< in `views`
  std::vector<std::int32_t> groups;  ///< empty, or one per position

  [[nodiscard]] Index count() const { return std::ssize(positions); }
};

class Descent {
 public:
  Descent(TrainingSet& data, const MfedchOptions& options, const RowSource& remote)
      : data_(&data), options_(options), remote_(&remote) {}

  [[nodiscard]] RowsAtHand take(std::vector<Index> rows) const {
    RowsAtHand taken;
    const Labels& groups = data_->supervision.groups;
    for (Index at = 0; at < std::ssize(rows) && !groups.empty(); ++at) {
      taken.groups.push_back(groups.codes[rows[at]]);
    }
    Views fetched;
    if (remote_->fetch) {
      std::vector<Index> rising = rows;
      std::sort(rising.begin(), rising.end());
      fetched = fetch_checked(rising);
      for (Index& row : rows) {
        row = std::lower_bound(rising.begin(), rising.end(), row) - rising.begin();
      }
    }
    for (std::size_t m = 0; m < data_->view_count(); ++m) {
      taken.views.push_back(fetched.empty() ? data_->compact(m)
                                            : preprocessed(data_->preprocessor(m), fetched[m]));
    }
    taken.positions = std::move(rows);
    return taken;
  }

  [[nodiscard]] double loss(const RowsAtHand& rows) { return evaluate(rows, {0, rows.count()}, 0); }

  /// The share of rows that miss their positives in another view, counted by a sharp softmax so
  /// that few rows can show a small change. The loss would not do: the worst pairs rule it, and it
  /// stays flat while recall rises.
  [[nodiscard]] double miss_rate(const RowsAtHand& rows) {
    constexpr float kSharpness = 40;
    const Batch<float> batch = embed(rows, {0, rows.count()});
    const MatrixF positives =
        MatrixF::NullaryExpr(rows.count(), rows.count(), [&](Index i, Index k) {
          return static_cast<float>(rows.groups.empty() ? i == k
                                                        : rows.groups[i] == rows.groups[k]);
        });
    double hits = 0;
    for (std::size_t m = 0; m < batch.z.size(); ++m) {
      for (std::size_t v = 0; v < m; ++v) {
        const MatrixF powers =
            (kSharpness * product_nt<float>(batch.z[m], batch.z[v])).array().exp();
        const MatrixF found = powers.cwiseProduct(positives);
        hits += found.rowwise().sum().cwiseQuotient(powers.rowwise().sum()).mean() +
                column_sums<float>(found).cwiseQuotient(column_sums<float>(powers)).mean();
      }
    }
    return 1 - (hits / static_cast<double>(batch.z.size() * (batch.z.size() - 1)));
  }

  /// Trains for `steps` batches, or to the end of the round. The step size is multiplied by
  /// `decay`, which is asked once a batch.
  template <class Decay>
  Index train(const RowsAtHand& round, Index steps, IterationCallback& callback, Decay decay) {
    const Index batches = ceil_div(round.count(), options_.batch_size.value_or(kStochasticBatch));
    steps = std::min(steps, batches);
    for (Index batch = 0; batch < steps; ++batch) {
      callback(evaluate(round, even_part(round.count(), batches, batch), decay()), false);
    }
    return steps;
  }

  CanonicalStart state;

 private:
  [[nodiscard]] Views fetch_checked(const std::vector<Index>& rows) const {
    Views fetched = remote_->fetch(rows);
    const auto same_shape = [&](const View& own, const View& expected) {
      return own.rows() == std::ssize(rows) && own.cols() == expected.cols();
    };
    if (!std::ranges::equal(fetched, data_->views(), same_shape)) {
      fail("the rows that were fetched do not have the shape that was asked for");
    }
    return fetched;
  }

  Batch<float> embed(const RowsAtHand& rows, Range part) {
    const Index views = std::ssize(state.views);
    std::vector<MatrixF> embedded(views);
    loaded_.resize(views);
    parallel_for(views, [&](Index m) {
      loaded_[m].resize(part.count, rows.views[m].cols());
      rows.views[m].load<float>(RowSet(rows.positions).part(part), loaded_[m]);
      embedded[m] = product<float>(loaded_[m], state.views[m].weights);
    });
    Batch<float> batch(std::move(embedded));
    if (!rows.groups.empty()) {
      batch.groups = std::span(rows.groups).subspan(part.first, part.count);
    }
    return batch;
  }

  /// The loss of a batch, before the step that a `decay` above 0 takes.
  double evaluate(const RowsAtHand& rows, Range part, double decay) {
    const Index views = std::ssize(state.views);
    Batch<float> batch = embed(rows, part);
    const double loss = fixed_heads(batch, options_);
    if (!std::isfinite(loss)) {
      fail("the loss did not stay finite; the data or an option is too extreme in scale");
    }
    parallel_for(decay > 0 ? views : 0, [&](Index m) {
      CanonicalStart::Part& own = state.views[m];
      // A row's step moves its own embedding by about rate * freedom / batch.
      const double usual = std::min(0.5, static_cast<double>(part.count) / own.freedom / 4);
      const double size = options_.learning_rate.value_or(usual) * decay *
                          std::min(options_.tau_sample.value_or(kStochasticTau), 1.0) /
                          static_cast<double>(views - 1);
      multiply<float>(own.preconditioner, Op::plain,
                      product_tn<float>(loaded_[m], batch.take_gradient(m)), Op::plain, own.weights,
                      static_cast<float>(-size), 1);
    });
    return loss;
  }

  TrainingSet* data_;
  MfedchOptions options_;
  const RowSource* remote_;
  std::vector<MatrixF> loaded_;
};

/// `gram` without what these rows add to it.
Matrix downdated(Matrix gram, const RowsAtHand& rows) {
  const std::vector<Range> columns = columns_of(rows.views);
  Matrix joined(rows.count(), gram.cols());
  for (std::size_t m = 0; m < columns.size(); ++m) {
    rows.views[m].load<double>(rows.positions,
                               joined.middleCols(columns[m].first, columns[m].count));
  }
  lower_product<double>(joined, joined, Op::transpose, gram, -1, 1);
  mirror_lower(gram);
  return gram;
}

/// Trains at the full step size until a pass, or its first few rounds, gains little on `held_out`.
/// Returns the steps that gained anything, and leaves the weights as they were after those.
Index train_while_gaining(Descent& descent, Rounds& rounds, const RowsAtHand& held_out,
                          Index most_steps, double least_gain, IterationCallback& callback) {
  constexpr Index kMostRoundsUnchecked = 8;
  Index steps = 0;
  for (double before = descent.miss_rate(held_out); steps < most_steps;) {
    const CanonicalStart earlier = descent.state;
    Index taken = 0;
    for (Index left = std::min(rounds.per_pass(), kMostRoundsUnchecked);
         left > 0 && steps + taken < most_steps; --left) {
      taken += descent.train(descent.take(rounds.next()), most_steps - steps - taken, callback,
                             [] { return 1.0; });
    }
    const double after = descent.miss_rate(held_out);
    if (after >= before) {
      descent.state = earlier;
      break;
    }
    steps += taken;
    if (std::exchange(before, after) - after < least_gain) {
      break;
    }
  }
  return steps;
}

/// Distances do not change under a common rotation, so the components go in order of variance.
Solution ordered_solution(TrainingSet& data, const CanonicalStart& state, Summary summary) {
  const std::vector<Range> columns = data.compact_columns();
  Matrix stacked(columns.back().end(), state.views.front().weights.cols());
  for (std::size_t m = 0; m < columns.size(); ++m) {
    stacked.middleRows(columns[m].first, columns[m].count) = state.views[m].weights.cast<double>();
  }
  stacked = product(stacked, all_eigenpairs(congruent(data.gram(), stacked)).vectors);
  Solution solution{.summary = std::move(summary)};
  for (const Range& own : columns) {
    solution.add_compact(data, stacked.middleRows(own.first, own.count));
  }
  return solution;
}

bool needs_anchored(const MfedchOptions& options) {
  return has_moving_targets(options.sample_loss) || options.anchor || options.smoothing ||
         !options.whiten_start;
}

}  // namespace

bool is_stochastic(const Views& views, Index rows, const MfedchOptions& options) {
  if (options.solver != Solver::automatic) {
    return options.solver == Solver::stochastic;
  }
  // CCA has no more components than the narrowest view, and needs the rows to estimate them.
  constexpr Index kLeastRows = 500;
  constexpr Index kLeastNumbers = 128000;
  constexpr Index kMostColumns = 4096;
  const Index width = std::max(options.n_components.value_or(0), kMfedchComponents);
  return !needs_anchored(options) && !options.tol && rows >= std::max(kLeastRows, width + 1) &&
         std::ranges::all_of(views, [&](const View& view) {
           return !view.is_sparse() && view.cols() >= width && view.cols() <= kMostColumns &&
                  view.cols() * rows >= kLeastNumbers;
         });
}

Solution solve_stochastic(TrainingSet& data, MfedchOptions options, const RowSource& remote) {
  if (needs_anchored(options)) {
    fail(
        "solver=stochastic takes sample_loss cmc or simclr, and has no anchor, whiten_start or "
        "smoothing; leave those unset, or use solver=anchored");
  }
  options.tau_sample = options.tau_sample.value_or(kStochasticTau);
  options.structure_weight = options.structure_weight.value_or(0);

  const Matrix& gram = data.gram();
  const std::vector<Range> columns = data.compact_columns();
  const Index widest = std::ranges::max(columns, {}, &Range::count).count;
  const Components components{options.n_components, kStochasticComponents, gram.rows() - widest,
                              "the summed columns of all views but the widest"};
  const auto start_from_all = [&] {
    return data.cached<CanonicalStart>(
        "mfedch canonical start", {static_cast<double>(components.count())},
        [&] { return canonical_start(gram, data.rows(), columns, components); });
  };

  const Index rows = remote.fetch ? remote.rows : data.rows();
  const Index batch_size = options.batch_size.value_or(kStochasticBatch);
  const Index most_steps = options.max_iter.value_or(kMostPasses * ceil_div(rows, batch_size));
  const Index held_count = std::min(kMostHeldOut, rows / 5);
  Descent descent(data, options, remote);
  Summary summary;
  IterationCallback callback(summary, "mfedch", most_steps, kScheduleDone);

  // The step size falls to zero over the last `falling` of the `steps` that are still to take.
  Index steps = most_steps;
  Index falling = most_steps;
  if (most_steps <= 2 * ceil_div(std::min(rows, kRoundRows), batch_size) || held_count < 2) {
    descent.state = start_from_all();  // too short a run to overfit, or too few rows to tell
  } else {
    Rounds rounds(rows, data.supervision.groups, data.seed());
    const RowsAtHand held_out = descent.take(rounds.hold_out(held_count));
    descent.state = canonical_start(downdated(gram, held_out), data.rows() - held_out.count(),
                                    columns, components);
    const Index limit = most_steps * 2 / 3;
    const Index useful = train_while_gaining(descent, rounds, held_out, limit,
                                             options.tol.value_or(kLeastGain), callback);
    (useful < limit ? kHeldOutSettled : kScheduleDone).record_in(summary);
    steps = falling = ceil_div(useful, 2);
    // Where the held-out rows are a good part of all, the start gains much from them.
    if (16 * held_out.count() > data.rows()) {
      descent.state = start_from_all();
      summary.loss_history.clear();
      steps += useful;
    }
  }
  Rounds rounds(rows, data.supervision.groups, data.seed() ^ 1);
  while (steps > 0) {
    descent.train(descent.take(rounds.next()), steps, callback, [&] {
      return std::min(1.0, static_cast<double>(steps--) / static_cast<double>(falling));
    });
  }
  std::vector<Index> last = rounds.next();
  last.resize(std::min(std::ssize(last), batch_size));
  summary.loss_history.push_back(descent.loss(descent.take(std::move(last))));
  summary.evaluations = std::ssize(summary.loss_history);
  return ordered_solution(data, descent.state, std::move(summary));
}

}  // namespace viewfold
