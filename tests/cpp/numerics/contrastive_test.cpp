#include "linalg/simd_targets.hpp"
// Highway reads the targets above.
#include <hwy/targets.h>

#include "contrastive/objective.hpp"
#include "contrastive/paper_solver.hpp"
#include "contrastive/rounds.hpp"
#include "contrastive/softmax.hpp"
#include "contrastive/targets.hpp"
#include "linalg/factor.hpp"
#include "samples.hpp"

namespace viewfold::testing {
namespace {

double log_sum_exp(const Vector& logits) {
  return logits.maxCoeff() + std::log((logits.array() - logits.maxCoeff()).exp().sum());
}

/// NCE(a, b) as defined, and its slope in the cosines.
double dense_nce(const Matrix& a, const Matrix& b, double tau, Matrix* slope = nullptr) {
  Matrix logits = product_nt(unit_rows(a), unit_rows(b)) / tau;
  double loss = 0;
  for (Index row = 0; row < a.rows(); ++row) {
    const double total = log_sum_exp(logits.row(row));
    loss += total - logits(row, row);
    logits.row(row) = (logits.row(row).array() - total).exp();
    logits(row, row) -= 1;
  }
  if (slope != nullptr) {
    *slope = logits / (tau * static_cast<double>(a.rows()));
  }
  return loss / static_cast<double>(a.rows());
}

template <class T>
void check_kernel(Index n, Index d, double tau, double tolerance) {
  SCOPED_TRACE(::testing::Message()
               << "n " << n << ", d " << d << ", tau " << tau << ", bytes " << sizeof(T));
  const Matrix a = unit_rows(noise(n, d, n));
  Matrix b = unit_rows(a + noise(n, d, n + 1));
  b.row(0) = -a.row(0);  // the most distant positive there can be
  Matrix forward;
  Matrix backward;
  const double expected = dense_nce(a, b, tau, &forward) + dense_nce(b, a, tau, &backward);
  const Matrix slope = forward + backward.transpose();

  MatrixOf<T> a_gradient = MatrixOf<T>::Zero(n, d);
  MatrixOf<T> b_gradient = a_gradient;
  const double loss = info_nce<T>(a.cast<T>(), b.cast<T>(), tau, 1, a_gradient, b_gradient);
  EXPECT_NEAR(loss, expected, tolerance * (1 + (1 / tau)));
  const double limit = tolerance * (1 + (1 / tau)) / (tau * static_cast<double>(n)) * 4;
  EXPECT_LE((a_gradient.template cast<double>() - product(slope, b)).norm(), limit * std::sqrt(n));
  EXPECT_LE((b_gradient.template cast<double>() - product_tn(slope, a)).norm(),
            limit * std::sqrt(n));
}

TEST(Softmax, MatchesTheDenseLossAtEveryTemperatureOnEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    for (const double tau : {0.001, 0.01, 0.02, 0.049, 1.0, 1000.0}) {
      check_kernel<float>(70, 19, tau, 1e-6);
      check_kernel<double>(70, 19, tau, 1e-14);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Softmax, MatchesTheDenseLossAtEverySize) {
  const std::vector<std::pair<Index, Index>> sizes{
      {1, 1}, {2, 3}, {7, 1}, {63, 16}, {64, 33}, {65, 64}, {129, 70}, {9, 150}, {530, 5}};
  for (const auto& [n, d] : sizes) {
    for (const double tau : {0.01, 0.5}) {
      check_kernel<float>(n, d, tau, 1e-6);
      check_kernel<double>(n, d, tau, 1e-14);
    }
  }
}

Matrix ridge_solution(const Matrix& z, double ridge) {
  const Matrix similarity = outer_gram(z);
  return product(inverse_positive(similarity + (ridge * Matrix::Identity(z.rows(), z.rows()))),
                 similarity);
}

/// Each anchor against the 2n - 1 other rows of both views.
double dense_simclr(const Matrix& a, const Matrix& b, double tau) {
  double loss = 0;
  for (Index row = 0; row < a.rows(); ++row) {
    Vector logits(2 * a.rows());
    logits << product_nt(b, a.row(row)), product_nt(a, a.row(row));
    logits(a.rows() + row) = -1e9;
    loss += log_sum_exp(logits / tau) - (logits(row) / tau);
  }
  return loss / static_cast<double>(a.rows());
}

/// One block of the anchored loss, with every W formed.
double dense_heads(const std::vector<Matrix>& z, const MfedchOptions& o) {
  std::vector<Matrix> w;
  double loss = 0;
  for (const Matrix& view : z) {
    w.push_back(ridge_solution(view, o.beta / o.alpha));
    loss += o.structure_weight.value_or(kMfedchStructureWeight) / static_cast<double>(view.rows()) *
            ((o.alpha * (view - product(w.back(), view)).squaredNorm()) +
             (o.beta * w.back().squaredNorm()));
  }
  for (std::size_t m = 0; m < z.size(); ++m) {
    for (std::size_t v = 0; v < z.size(); ++v) {
      if (v != m) {
        loss += o.sample_loss == SampleLoss::cmc
                    ? dense_nce(z[m], z[v], o.tau_sample.value_or(kMfedchTau))
                    : dense_simclr(z[m], z[v], o.tau_sample.value_or(kMfedchTau));
        loss += o.structure_weight.value_or(kMfedchStructureWeight) *
                dense_nce(w[m], w[v], o.tau_structure);
      }
    }
  }
  return loss;
}

TEST(Heads, TakeTheRowsOfAGroupAsPositives) {
  const std::vector<std::int32_t> groups{4, 0, 4, 2, 0, 4};
  const Matrix other = unit_rows(noise(6, 3, 2));
  const auto dense = [&](const Matrix& rows) {
    const Matrix logits = product_nt(unit_rows(rows), other) / 0.3;
    double loss = 0;
    for (Index i = 0; i < 6; ++i) {
      loss += std::log(logits.row(i).array().exp().sum() * logits.col(i).array().exp().sum());
      const auto size = static_cast<double>(std::ranges::count(groups, groups[i]));
      for (Index k = 0; k < 6; ++k) {
        loss -= groups[i] == groups[k] ? (logits(i, k) + logits(k, i)) / size : 0;
      }
    }
    return loss / 6;
  };
  Batch<double> batch({noise(6, 3, 1), other});
  batch.groups = groups;
  EXPECT_NEAR(cmc_head(batch, 0.3), dense(noise(6, 3, 1)), 1e-12);
  EXPECT_TRUE(close(batch.take_gradient(0), central_differences(dense, noise(6, 3, 1)), 1e-7));
}

TEST(Rounds, DealEachRowOnceAPassAndKeepGroupsTogether) {
  constexpr Index kRows = 70000;
  std::vector<double> group_of(kRows);
  for (Index row = 0; row < kRows; ++row) {
    group_of[row] = static_cast<double>(row % (kRows / 5));
  }
  Rounds rounds(kRows, Labels::from_numbers(group_of), 3);
  std::vector<Index> dealt = rounds.hold_out(98);
  EXPECT_EQ(dealt.size(), 100);
  for (Index round = 0; round < rounds.per_pass(); ++round) {
    const std::vector<Index> rows = rounds.next();
    EXPECT_LE(rows.size(), kRoundRows);
    dealt.insert(dealt.end(), rows.begin(), rows.end());
  }
  ASSERT_EQ(dealt.size(), kRows);
  for (Index at = 0; at < kRows; ++at) {
    ASSERT_EQ(group_of[dealt[at]], group_of[dealt[at - (at % 5)]]);
  }
  std::ranges::sort(dealt);
  EXPECT_EQ(std::ranges::adjacent_find(dealt), dealt.end());
}

TEST(Blocks, SweptInGroupsGiveTheSumOfEachAlone) {
  const Views views = related_views(400, {4, 3}, 3, 1);
  const BlockPlan plan = plan_blocks(400, 4, 1);
  const Matrix weights = noise(7, 2, 2);
  for (const BlockTask task : {BlockTask::loss_and_gradient, BlockTask::fused_scatter}) {
    const auto sum = [&](const BlockPlan& own) {
      return sum_over_blocks(Blocks({ScaledView(views[0]), ScaledView(views[1])}, own), task,
                             weights, {}, 400);
    };
    BlockSum rest = sum(plan);
    for (auto first = plan.order.begin(); first != plan.order.end(); first += 4) {
      const BlockSum alone = sum({{first, first + 4}, {4}});
      rest.loss -= alone.loss;
      rest.matrix -= alone.matrix;
    }
    EXPECT_NEAR(rest.loss, 0, 1e-9);
    EXPECT_NEAR(rest.matrix.norm(), 0, 1e-9);
  }
}

void check_anchored_loss(const MfedchOptions& options) {
  const Views views = related_views(17, {4, 2, 5}, 3, 1);
  const std::vector<ScaledView> scaled(views.begin(), views.end());
  const BlockPlan plan = plan_blocks(17, options.batch_size.value_or(kMfedchBlockRows), 3);
  const Blocks blocks(scaled, plan);
  const Matrix start = noise(11, 3, 4);
  const auto dense = [&](const Matrix& weights) {
    double loss = 0;
    for (const Range& block : side_by_side(plan.sizes)) {
      std::vector<Matrix> z;
      for (std::size_t m = 0; m < views.size(); ++m) {
        const Range own = blocks.columns()[m];
        const Matrix rows =
            views[m].take_rows(std::span(plan.order).subspan(block.first, block.count)).to_dense();
        z.push_back(unit_rows(product(rows, weights.middleRows(own.first, own.count))));
      }
      loss += dense_heads(z, options) / static_cast<double>(plan.sizes.size());
    }
    for (const Range& own : blocks.columns()) {
      loss += options.anchor.value_or(kMfedchAnchor) * 2 *
              (weights - start).middleRows(own.first, own.count).squaredNorm() /
              start.middleRows(own.first, own.count).squaredNorm();
    }
    return loss;
  };
  const Objective objective = anchored_mean(
      [&](ConstBlock at) {
        return sum_over_blocks(blocks, BlockTask::loss_and_gradient, at, options, 17);
      },
      blocks.count(), start, blocks.columns(), options.anchor.value_or(kMfedchAnchor));
  const Matrix weights = start + (0.3 * noise(11, 3, 5));
  Matrix gradient(11, 3);
  EXPECT_NEAR(objective(weights, gradient), dense(weights), 1e-10);
  EXPECT_TRUE(close(gradient, central_differences(dense, weights), 1e-7));
}

TEST(AnchoredLoss, EqualsTheStatementWithExplicitW) { check_anchored_loss({}); }

TEST(AnchoredLoss, EqualsItInBlocksAndWithOtherWeights) {
  check_anchored_loss({.tau_sample = 0.05,
                       .tau_structure = 0.2,
                       .structure_weight = 3,
                       .alpha = 2,
                       .beta = 0.7,
                       .anchor = 0.1,
                       .batch_size = 6});
}

TEST(AnchoredLoss, EqualsItWithSimclr) {
  check_anchored_loss({.sample_loss = SampleLoss::simclr, .anchor = 0});
}

TEST(AnchoredLoss, GivesAZeroRowNoGradient) {
  Matrix rows = noise(9, 3, 1);
  rows.row(4).setConstant(1e-17);
  Batch<double> batch({rows, noise(9, 3, 2)});
  EXPECT_TRUE(std::isfinite(cmc_head(batch, 0.5) + structure_head(batch, {})));
  const Matrix gradient = batch.take_gradient(0);
  EXPECT_TRUE(gradient.allFinite());
  EXPECT_EQ(gradient.row(4).norm(), 0);
  EXPECT_GT(gradient.row(3).norm(), 0);
}

TEST(PaperLoss, EqualsItsFormulaAndItsFiniteDifferences) {
  const MfedchOptions options{.structure_weight = 0.7, .alpha = 1.3, .beta = 0.4};
  const std::vector<Matrix> y{noise(6, 3, 1), noise(6, 3, 2)};
  const std::vector<Matrix> w{noise(6, 6, 3), noise(6, 6, 4)};
  const auto dense = [&](const Matrix& y0, const Matrix& w0) {
    const auto fit = [&](const Matrix& rows, const Matrix& mix) {
      return (1.3 * (rows - product(mix, rows)).squaredNorm()) + (0.4 * mix.squaredNorm());
    };
    return dense_nce(y0, y[1], options.tau_sample.value_or(kMfedchTau)) +
           dense_nce(y[1], y0, options.tau_sample.value_or(kMfedchTau)) +
           (0.7 *
            (dense_nce(w0, w[1], 1) + dense_nce(w[1], w0, 1) + fit(y0, w0) + fit(y[1], w[1])));
  };
  const PaperLoss loss(y, w, options);
  EXPECT_NEAR(loss.value, dense(y[0], w[0]), 1e-11);
  EXPECT_TRUE(close(loss.y_gradient[0],
                    central_differences([&](const Matrix& at) { return dense(at, w[0]); }, y[0]),
                    1e-7));
  EXPECT_TRUE(close(loss.w_gradient[0],
                    central_differences([&](const Matrix& at) { return dense(y[0], at); }, w[0]),
                    1e-7));
}

double dense_contrast(const Contrast& term, const Matrix& anchors, double tau) {
  const Matrix powers = (product_nt(anchors, term.keys) / tau).array().exp();
  double loss = 0;
  for (Index row = 0; row < anchors.rows(); ++row) {
    double below = term.extra.empty() ? 0 : powers(row, term.extra[row]).sum();
    for (Index key = 0; key < term.shared; ++key) {
      const bool hidden =
          !term.key_groups.empty() && term.key_groups[key] == term.anchor_groups[row];
      below += hidden ? 0 : powers(row, key);
    }
    loss -= std::log(powers(row, term.positives[row]).sum() / below);
  }
  return term.weight * loss / static_cast<double>(anchors.rows());
}

class MovingTargets : public ::testing::Test {
 protected:
  const Matrix keys = unit_rows(noise(24, 3, 1));
  const Matrix anchors = unit_rows(keys + noise(24, 3, 2));
  Random random{5};
};

TEST_F(MovingTargets, EveryTermEqualsItsFormulaAndItsFiniteDifferences) {
  const auto levels = cluster_levels(keys, true, random);
  std::vector<Contrast> terms = selective_terms(keys, levels, 0.2, random);
  terms.push_back(prototype_terms(keys, levels).back());
  terms.push_back(propagation_term(anchors, keys));
  terms.push_back(mixing_term(anchors, keys, random));
  for (const Contrast& term : terms) {
    const auto dense = [&](const Matrix& at) { return dense_contrast(term, at, 0.2); };
    Matrix gradient = Matrix::Zero(24, 3);
    EXPECT_NEAR(add_contrast(term, anchors, 0.2, gradient), dense(anchors), 1e-11);
    EXPECT_TRUE(close(gradient, central_differences(dense, anchors), 1e-6));
  }
}

TEST_F(MovingTargets, PredictionEqualsItsFiniteDifferences) {
  const Matrix predictor = noise(3, 3, 3);
  const auto dense = [&](const Matrix& rows, const Matrix& map) {
    return -2 * unit_rows(product(rows, map)).cwiseProduct(keys).sum() / 24;
  };
  Matrix gradient = Matrix::Zero(24, 3);
  Matrix predictor_gradient = Matrix::Zero(3, 3);
  EXPECT_NEAR(add_prediction(anchors, predictor, keys, 2, gradient, predictor_gradient),
              dense(anchors, predictor), 1e-12);
  EXPECT_TRUE(close(
      gradient,
      central_differences([&](const Matrix& at) { return dense(at, predictor); }, anchors), 1e-6));
  EXPECT_TRUE(close(
      predictor_gradient,
      central_differences([&](const Matrix& at) { return dense(anchors, at); }, predictor), 1e-6));
}

TEST_F(MovingTargets, MixedNegativesLieBetweenTheRowsTheyCameFrom) {
  // On an arc, a mixture of two rows stays on the arc between them.
  Matrix arc(40, 2);
  for (Index row = 0; row < 40; ++row) {
    arc.row(row) << std::cos(0.03 * static_cast<double>(row)),
        std::sin(0.03 * static_cast<double>(row));
  }
  const Contrast term = mixing_term(arc, arc, random);
  ASSERT_EQ(term.extra[0].size(), 32U);
  for (const Index key : term.extra[0]) {
    const double angle = std::atan2(term.keys(key, 1), term.keys(key, 0));
    EXPECT_NEAR(term.keys.row(key).norm(), 1, 1e-12);
    EXPECT_GE(angle, 0.015);  // no more than half way to the anchor from its nearest key
    EXPECT_LE(angle, (0.03 * 32) + 1e-9);  // and from none but its 32 hardest
  }
}

TEST_F(MovingTargets, PrototypeConcentrationFollowsItsFormula) {
  Matrix points(5, 2);
  points << 1, 0.1, 1, -0.1, 0.3, 1, -0.3, 1, -1, 0;
  const Prototypes level = Prototypes::of(points, {7, 7, 2, 2, 4});
  // Mean distances 0.1 and 0.3 over log 12; the single point takes the larger, and the 10th
  // percentile lifts the smaller to 0.14.
  const double mean = (0.14 + 0.3 + 0.3) / 3;
  EXPECT_TRUE(close(level.inverse_concentration,
                    Eigen::Vector3d(mean / 0.14, mean / 0.3, mean / 0.3), 1e-12));
  EXPECT_TRUE(close(level.centres, (Matrix(3, 2) << 1, 0, 0, 1, -1, 0).finished(), 1e-12));
}

TEST_F(MovingTargets, ANegativeIsHiddenAsOftenAsItBelongsToTheCluster) {
  const auto levels = cluster_levels(keys, true, random);
  const Matrix odds = (product_nt(keys, levels[0].scaled()) / 0.5).array().exp();
  Vector drawn = Vector::Zero(odds.cols());
  constexpr int kDraws = 400;
  for (int draw = 0; draw < kDraws; ++draw) {
    const std::vector<Contrast> terms = selective_terms(keys, levels, 0.5, random);
    for (const std::int32_t group : terms[0].key_groups) {
      drawn(group) += 1.0 / kDraws;
    }
  }
  EXPECT_TRUE(close(
      drawn, (odds.array().colwise() / odds.rowwise().sum().array()).colwise().sum().transpose(),
      0.1));
}

}  // namespace
}  // namespace viewfold::testing
