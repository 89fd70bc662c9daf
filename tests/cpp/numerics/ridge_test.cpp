#include <Eigen/Cholesky>

#include "data/dense.hpp"
#include "multikernel/problems.hpp"
#include "samples.hpp"

// The closed-form held-out predictions against ridge regression that is really fitted again.
namespace viewfold::testing {
namespace {

/// The weights on the centred columns, fitted to the given rows with an intercept.
Matrix plain_ridge(const Matrix& x, const Matrix& y, const Vector& weights,
                   const std::vector<Index>& rows, double ridge) {
  const Vector own = weights(rows);
  Matrix centred = x(rows, Eigen::all);
  centred.rowwise() -= (own.transpose() * centred / own.sum()).eval();
  Matrix system = centred.transpose() * own.asDiagonal() * centred;
  system.diagonal().array() += ridge;
  return system.llt().solve(Matrix(centred.transpose() * own.asDiagonal() * y(rows, Eigen::all)));
}

class LeavingOut : public ::testing::TestWithParam<std::tuple<bool, Index>> {};

TEST_P(LeavingOut, EqualsFittingAgainWithoutTheRows) {
  const auto [dual, group_size] = GetParam();
  constexpr Index kSamples = 30;
  constexpr Index kLeftOut = 12;
  constexpr double kRidge = 0.3;
  const RunScope scope({});
  TrainingSet data(related_views(kSamples, {4, 6}, 3, 1), cyclic_labels(kSamples, 3), {});
  std::vector<double> group_of;
  for (Index row = 0; row < kSamples; ++row) {
    group_of.push_back(static_cast<double>(row - (row % group_size)));
  }
  const Labels groups = Labels::from_numbers(group_of);
  data.supervision.weights = 1.2 + noise(kSamples, 1, 7).array();
  const RidgeOutputs outputs(data, NumberLoss::absolute);
  KernelSum sum{.maps = {{data.view(0)}, {data.view(1), noise(6, 3, 5)}}};
  RidgeProblem problem = dual_problem(sum, outputs, index_run(0, kSamples), kLeftOut, groups);
  if (Vector means; !dual) {
    problem = primal_problem(sum, outputs, index_run(0, kLeftOut), groups, means);
  }
  const RidgeFit fit = solve_ridge(problem, kRidge, true).value_or(RidgeFit());

  const Matrix angles = data.view(1).load(Range{0, kSamples}) * sum.maps[1].frequencies;
  Matrix x(kSamples, 10);
  x << data.view(0).load(Range{0, kSamples}), angles.array().cos().matrix(),
      angles.array().sin().matrix();
  x.leftCols(4) *= std::sqrt(sum.factors(0));
  x.rightCols(6) *= std::sqrt(sum.factors(1));
  const Vector weights = outputs.roots().cwiseAbs2();
  x.rowwise() -= (weights.transpose() * x / weights.sum()).eval();
  const Matrix y = Matrix(Matrix::Identity(3, 3))(data.labels().codes, Eigen::all);
  std::vector<Matrix> expected(3, Matrix(kLeftOut, 3));
  for (Index first = 0; first < kLeftOut; first += group_size) {
    const Matrix w =
        plain_ridge(x, y, weights, all_but(index_run(first, group_size), kSamples), kRidge);
    const Matrix rows = x.middleRows(first, group_size);
    expected[0].middleRows(first, group_size) = rows * w;
    expected[1].middleRows(first, group_size) = rows.leftCols(4) * w.topRows(4);
    expected[2].middleRows(first, group_size) = rows.rightCols(6) * w.bottomRows(6);
  }
  for (std::size_t part = 0; part < expected.size(); ++part) {
    EXPECT_TRUE(close(fit.held_out.at(part), expected[part], 1e-9)) << part;
  }
}

INSTANTIATE_TEST_SUITE_P(Ridge, LeavingOut,
                         ::testing::Combine(::testing::Bool(), ::testing::Values(1, 3)));

}  // namespace
}  // namespace viewfold::testing
