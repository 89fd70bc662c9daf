#include "heads/linear_head.hpp"

#include <algorithm>
#include <cmath>

#include "heads/calibration.hpp"
#include "heads/held_out.hpp"
#include "model/head.hpp"

namespace viewfold {
namespace {

/// A few hundred rows settle two numbers well enough where more would cost much.
Index rows_to_hold_out(const HeadMoments& fused, bool refits) {
  constexpr Index kFewRows = 300;
  constexpr Index kCheapWidth = 256;
  constexpr Index kMostScores = Index{1} << 18;
  constexpr Index kMostEmbedded = Index{1} << 24;
  const Index wanted = refits || fused.sums.cols() > kCheapWidth ? kFewRows : kMostHeldOut;
  return std::max<Index>(
      20, std::min({wanted, kMostScores / fused.sums.rows(), kMostEmbedded / fused.sums.cols()}));
}

/// The rows that teach the head. Their weights have a mean of 1.
Index taught_rows(const TrainingSet& data, const HeadMoments& fused) {
  const double total = data.supervision.numbers ? fused.totals(0) : fused.totals.sum();
  return std::max<Index>(std::llround(total), 1);
}

/// The most shrunk comes first, and so wins a tie. A covariance of few rows a column can be
/// singular in a fold and only nearly so on the whole, so the least are not tried there.
std::vector<double> shrinkages(Index rows, double columns) {
  std::vector<double> grid{1, 0.9, 0.6, 0.3, 0.1, 0.02};
  if (static_cast<double>(rows) >= 5 * columns) {
    grid.insert(grid.end(), {1e-3, 1e-6});
  }
  return grid;
}

HeadFold without_rows(const Parts<HeadMoments>& moments, Parts<Matrix> embedded,
                      const HeadTargets& targets) {
  HeadFold fold{moments, std::move(embedded)};
  for (std::size_t part = 0; part < moments.size(); ++part) {
    fold.train[part].add(HeadMoments::of(fold.test[part], targets), -1);
  }
  return fold;
}

/// The held-out rows of all folds, with their scores for each part and candidate head.
struct CrossValidation {
  std::vector<Index> rows;
  std::vector<double> teachable;  // 0 for a row whose class its fold's training rows lack
  Parts<std::vector<Matrix>> scores;

  void add(const HeadFold& fold, std::vector<Index> tested, const HeadTargets& targets,
           const std::vector<double>& grid) {
    constexpr double kNothing = 1e-10;
    const Vector& totals = fold.train.front().totals;
    const Index count = std::ssize(tested);
    for (const Index row : tested) {
      const double share = totals(targets.classes > 0 ? targets.codes[row] : 0) / totals.maxCoeff();
      teachable.push_back(targets.classes == 0 || share > kNothing ? 1 : 0);
    }
    rows.insert(rows.end(), tested.begin(), tested.end());
    parallel_for(std::ssize(scores), [&](Index part) {
      const HeadSolver solver(fold.train[part], targets.classes == 0);
      parallel_for(std::ssize(grid), [&](Index at) {
        const std::vector<LinearHead> heads = solver.solve(grid[at]);
        for (std::size_t form = 0; form < heads.size(); ++form) {
          const Matrix own = outputs_of(heads[form], fold.test[part].topRows(count));
          Matrix& all = scores[part][(at * heads.size()) + form];
          all.conservativeResize(all.rows() + count, own.cols());
          all.bottomRows(count) = own;
        }
      });
    });
  }
};

CrossValidation cross_validate(const TrainingSet& data, const Parts<HeadMoments>& moments,
                               const HeadSample& sample, const std::vector<double>& grid) {
  const Index most = rows_to_hold_out(moments.front(), sample.refit != nullptr);
  const std::vector<Index> drawn = sample.draw(most);
  std::vector<std::int32_t> codes = sample.targets.take_rows(drawn).codes;
  codes.resize(drawn.size());
  CrossValidation found{
      .scores = Parts<std::vector<Matrix>>(
          moments.size(), std::vector<Matrix>(grid.size() * (data.supervision.numbers ? 1 : 2)))};
  for (std::vector<Index> rows : deal_units(units_of(drawn, data.supervision.groups), codes,
                                            taught_rows(data, moments.front()))) {
    checkpoint();
    for (Index& row : rows) {
      row = drawn[row];
    }
    const std::optional<HeadFold> fold =
        sample.refit ? sample.refit(rows)
                     : without_rows(moments, sample.embed(rows), sample.targets.take_rows(rows));
    if (fold) {
      rows.resize(std::min(std::ssize(rows), most));  // one group can be any size
      found.add(*fold, std::move(rows), sample.targets, grid);
    }
  }
  return found;
}

Truth truth_of(const CrossValidation& found, const HeadTargets& all, const Head& head,
               const Supervision& supervision) {
  HeadTargets targets = all.take_rows(found.rows);
  Truth truth{.codes = std::move(targets.codes),
              .targets = targets.values.array() - head.baseline(0),
              .weights = targets.weights.cwiseProduct(
                  Eigen::Map<const Vector>(found.teachable.data(), std::ssize(found.rows)))};
  if (supervision.class_weights.size() > 0) {
    truth.weights.array() *= supervision.class_weights(truth.codes).array();
  }
  truth.confidence = held_out_confidence(supervision.confidence, found.rows);
  return truth;
}

}  // namespace

TrainedHead train_head(const TrainingSet& data, const Parts<HeadMoments>& moments,
                       const HeadSample& sample, std::optional<double> shrinkage) {
  const Supervision& supervision = data.supervision;
  const Vector& totals = moments.front().totals;
  Head head{.baseline = Vector::Constant(1, totals(totals.size() - 1) / totals(0))};
  if (!supervision.numbers) {
    const Vector& extra = supervision.class_weights;
    const Vector counts = data.has_rows() ? totals : data.class_counts();
    head = head_for_classes(data, extra.size() > 0 ? counts.cwiseProduct(extra) : counts);
  }
  const std::vector<double> grid =
      shrinkage ? std::vector{*shrinkage}
                : shrinkages(taught_rows(data, moments.front()), moments.front().features);
  const CrossValidation found = cross_validate(data, moments, sample, grid);
  const Truth truth = truth_of(found, sample.targets, head, supervision);

  Parts<LinearHead> heads(moments.size());
  Parts<Matrix> scores(moments.size());
  parallel_for(std::ssize(moments), [&](Index part) {
    constexpr double kTie = 1e-6;
    std::size_t best = 0;
    std::vector<Calibration> tried;
    for (std::size_t at = 0; at < found.scores[part].size(); ++at) {
      tried.push_back(calibrate(found.scores[part][at], head.baseline, truth));
      best = tried[at].loss < (1 - kTie) * tried[best].loss ? at : best;
    }
    const std::size_t forms = tried.size() / grid.size();
    heads[part] =
        HeadSolver(moments[part], supervision.numbers).solve(grid[best / forms])[best % forms];
    heads[part].gain = tried[best].gain;
    scores[part] = found.scores[part][best];
    if (part == 0) {
      head.shrinkage = grid[best / forms];
    }
  });
  head.fused = std::move(heads.front());
  head.views.assign(std::make_move_iterator(heads.begin() + 1),
                    std::make_move_iterator(heads.end()));
  calibrate_views(head, {scores.begin() + 1, scores.end()}, truth);
  HeldOut held_out{found.rows};
  if (!found.rows.empty()) {
    held_out.predictions = predictions_from(head, head.fused.gain * scores.front(), true);
  }
  return {std::move(head), std::move(held_out)};
}

Head train_head(const TrainingSet& data, const Parts<Matrix>& embedded,
                std::optional<double> shrinkage) {
  const Supervision& supervision = data.supervision;
  const HeadSample sample{
      .targets =
          HeadTargets::of(data.labels(), data.labels(), supervision.numbers, supervision.weights),
      .draw = [&](Index most) { return sample_labelled(data.labels(), supervision.groups, most); },
      .embed =
          [&](const std::vector<Index>& rows) {
            Parts<Matrix> own;
            for (const Matrix& part : embedded) {
              own.emplace_back(part(rows, Eigen::all));
            }
            return own;
          }};
  Parts<HeadMoments> moments;
  for (const Matrix& part : embedded) {
    moments.push_back(HeadMoments::of(part, sample.targets));
  }
  return train_head(data, moments, sample, shrinkage).head;
}

}  // namespace viewfold
