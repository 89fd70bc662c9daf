// Labels first spread along neighbour graphs of all the rows: ridge regression on the kernel
// (K^-1 + g L)^-1, for a graph's Laplacian L (Sindhwani, Niyogi and Belkin 2005). Then each guess
// is revised a few times by what all the other rows, under their own guesses, say of it.
#include "multikernel/guess_labels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/fail.hpp"
#include "data/dense.hpp"
#include "heads/held_out.hpp"
#include "linalg/factor.hpp"
#include "model/head.hpp"
#include "multikernel/problems.hpp"

namespace viewfold {
namespace {

Matrix gaussian_kernel(TrainingSet& data, std::size_t m, const std::vector<Index>& rows) {
  Matrix kernel = FeatureMap{data.view(m)}.kernel(rows);
  const Vector squares = kernel.diagonal();
  kernel = (((2 * kernel).colwise() - squares).rowwise() - squares.transpose()).cwiseMin(0) /
           data.mean_squared_distance(m);
  simd::exp_of_negative(kernel.data(), kernel.size());
  return kernel;
}

Matrix shifted_inverse(Matrix kernel, double ridge) {
  kernel.diagonal().array() += ridge;
  return inverse_positive(std::move(kernel));
}

/// Adds `weight` times the normalised Laplacian of the graph of each row's k most alike.
void add_laplacian(const Matrix& likeness, Index k, double weight, Matrix& out) {
  k = std::min(k, likeness.rows() - 1);
  std::vector<std::pair<Index, Index>> edges;
  Vector degrees = Vector::Zero(likeness.rows());
  for (Index row = 0; row < likeness.rows(); ++row) {
    std::vector<Index> others = all_but({row}, likeness.rows());
    std::ranges::partial_sort(others, others.begin() + k, {},
                              [&](Index other) { return -likeness(row, other); });
    for (Index rank = 0; rank < k; ++rank) {
      edges.emplace_back(row, others[rank]);
      ++degrees(row);
      ++degrees(others[rank]);
    }
  }
  out.diagonal().array() += weight;
  for (const auto& [row, other] : edges) {
    out(other, row) = out(row, other) -= weight / std::sqrt(degrees(row) * degrees(other));
  }
}

class Guesser {
 public:
  /// `rows` start with the `labelled` ones, whose groups lie together.
  Guesser(TrainingSet& data, const std::vector<Index>& rows, Index labelled)
      : given_(rows.begin(), rows.begin() + labelled),
        groups_(data.supervision.groups),
        counts_(data.class_counts()),
        shares_(counts_ / counts_.sum()),
        known_(Matrix::Zero(labelled, counts_.size())) {
    for (Index at = 0; at < labelled; ++at) {
      truth_.codes.push_back(data.labels().codes[rows[at]]);
      known_(at, truth_.codes.back()) = 1;
    }
    truth_.weights = (Vector(counts_(truth_.codes)).array() > 1).cast<double>();
    kernel_ = summed_kernel(data, rows);
  }

  /// A row of probabilities for each row after the labelled ones.
  [[nodiscard]] Matrix chances() const {
    constexpr double kNugget = 0.01;
    constexpr double kRidge = 0.1;
    const Matrix precision = shifted_inverse(kernel_, kNugget);
    const Matrix inverse = shifted_inverse(kernel_, kRidge);
    const Vector lengths = kernel_.diagonal().cwiseMax(kNugget).cwiseSqrt().cwiseInverse();
    const Matrix cosines = lengths.asDiagonal() * kernel_ * lengths.asDiagonal();
    // How much each row helps to reconstruct another, which discounts what all rows have in common.
    Matrix helps = -(inverse.diagonal().cwiseInverse().asDiagonal() * inverse);
    helps += helps.transpose().eval();
    std::array<Matrix, 3> each;
    parallel_for(3, [&](Index graph) {
      each.at(graph) =
          along_graph(precision, graph < 2 ? cosines : helps, std::array{2, 10, 3}.at(graph));
    });
    return revised(towards_shares((each[0] + each[1] + each[2]) / 3), inverse);
  }

 private:
  [[nodiscard]] Matrix centred_targets() const { return known_.rowwise() - shares_.transpose(); }

  [[nodiscard]] Matrix summed_kernel(TrainingSet& data, const std::vector<Index>& rows) const {
    const Vector ones = Vector::Ones(std::ssize(rows));
    KernelSum sum{.presence = data.presence()};
    std::vector<Matrix> kernels(data.view_count());
    std::vector<Matrix> of_labelled(kernels.size());
    for (Index m = 0; m < std::ssize(kernels); ++m) {
      Matrix centred = kernels[m] = gaussian_kernel(data, m, rows);
      centre_kernel(centred, ones, sum.row_factors(m, rows));
      of_labelled[m] = centred.topLeftCorner(known_.rows(), known_.rows());
    }
    sum.shares = shares_of(of_labelled, centred_targets(), given_, groups_);
    Matrix total = Matrix::Zero(ones.size(), ones.size());
    for (Index m = 0; m < std::ssize(kernels); ++m) {
      if (const double size = centre_kernel(kernels[m], ones, sum.row_factors(m, rows)); size > 0) {
        total += sum.shares(m) / size * kernels[m];
      }
    }
    return total;
  }

  [[nodiscard]] Matrix along_graph(Matrix precision, const Matrix& likeness, Index k) const {
    constexpr double kGraphWeight = 3;
    const Index labelled = known_.rows();
    add_laplacian(likeness, k, kGraphWeight, precision);
    const std::optional<Matrix> lower = cholesky(std::move(precision));
    if (!lower) {
      fail("the fit did not stay finite; the data is too extreme in scale");
    }
    Matrix deformed = Matrix::Identity(lower->rows(), labelled);
    solve_cholesky(*lower, deformed);
    const Vector ones = Vector::Ones(labelled);
    RidgeProblem problem{.system = deformed.topRows(labelled),
                         .right = centred_targets(),
                         .total_weight = ones.sum(),
                         .targets = centred_targets(),
                         .roots = ones,
                         .units = units_of(given_, groups_)};
    deformed.rowwise() -= (column_sums<double>(problem.system) / ones.sum()).eval();
    const double size = centre_kernel(problem.system, ones, ones);
    problem.views = {problem.system};
    const Vector baseline = shares_.array().log();
    Matrix best = Matrix::Zero(deformed.rows() - labelled, shares_.size());
    double least = std::numeric_limits<double>::infinity();
    for (const double ridge : {0.3, 0.03, 0.003, 3.0}) {
      const std::optional<RidgeFit> fit = solve_ridge(problem, ridge * size, false);
      const Calibration found =
          fit ? calibrate(fit->held_out.front(), baseline, truth_) : Calibration{0, least};
      if (fit && found.loss < least) {
        least = found.loss;
        best = found.gain * product(deformed.bottomRows(best.rows()), fit->coefficients);
      }
    }
    best.rowwise() += baseline.transpose();
    softmax_rows(best);
    return best;
  }

  /// Moves the classes' totals most of the way to the shares of their given labels. A few labels
  /// say little of the shares, but left alone, one class takes the rows of others.
  [[nodiscard]] Matrix towards_shares(const Matrix& chances) const {
    constexpr int kSteps = 30;
    Eigen::ArrayXd weights = Eigen::ArrayXd::Ones(shares_.size());
    Matrix moved;
    for (int step = 0; step < kSteps; ++step) {
      moved = chances * weights.matrix().asDiagonal();
      moved.array().colwise() /= moved.rowwise().sum().eval().array();
      const Eigen::ArrayXd totals = column_sums<double>(moved) / static_cast<double>(moved.rows());
      weights = weights.sqrt() * shares_.array() / totals.max(1e-12);
    }
    return moved;
  }

  /// The softmax of `scores`, at the temperature that gives this mean top probability.
  static Matrix as_sure_as(const Matrix& scores, double sureness) {
    constexpr int kHalvings = 12;
    const double spread =
        std::max(std::sqrt(scores.squaredNorm() / static_cast<double>(scores.size())), 1e-300);
    double low = std::log(0.3);
    double high = std::numbers::ln10;
    Matrix chances;
    for (int step = 0; step < kHalvings; ++step) {
      chances = std::exp((low + high) / 2) / spread * scores;
      softmax_rows(chances);
      (chances.rowwise().maxCoeff().mean() < sureness ? low : high) = (low + high) / 2;
    }
    return chances;
  }

  /// The first guesses keep half their say, and set how sure the later ones may be.
  [[nodiscard]] Matrix revised(const Matrix& first, const Matrix& inverse) const {
    constexpr int kRounds = 5;
    const double sureness = first.rowwise().maxCoeff().mean();
    const Index others = first.rows();
    Matrix chances = first;
    for (int round = 0; round < kRounds; ++round) {
      Matrix targets(kernel_.rows(), first.cols());
      targets << known_, chances;
      targets.rowwise() -=
          (column_sums<double>(targets) / static_cast<double>(targets.rows())).eval();
      Matrix left_out = targets.bottomRows(others) -
                        (inverse.diagonal().tail(others).cwiseInverse().asDiagonal() *
                         product(inverse.bottomRows(others), targets));
      const Eigen::ArrayXd sizes = column_sums<double>(left_out.cwiseAbs2());
      left_out *= sizes.max(1e-300).pow(-0.25).matrix().asDiagonal();
      chances = towards_shares(
          as_sure_as(left_out, sureness).cwiseProduct((first.array() + 1e-9).sqrt().matrix()));
    }
    return chances;
  }

  std::vector<Index> given_;
  const Labels& groups_;
  Vector counts_;
  Vector shares_;
  Matrix known_;  // an indicator per class
  Truth truth_;
  Matrix kernel_;
};

}  // namespace

std::optional<GuessedLabels> guess_labels(TrainingSet& data) {
  constexpr Index kMostRows = 2000;
  constexpr Index kLeastOthers = 5;
  const Labels& labels = data.labels();
  const std::vector<Index> others = all_but(labels.labelled_rows(), data.rows());
  const Index labelled = data.rows() - std::ssize(others);
  if (2 * labelled > kMostRows || std::ssize(others) < kLeastOthers || labels.class_count() < 2) {
    return std::nullopt;
  }
  GuessedLabels guessed{.rows = sample_labelled(labels, data.supervision.groups, labelled)};
  for (const Index at : first_drawn(others, kMostRows - labelled)) {
    guessed.rows.push_back(others[at]);
  }
  const Index rows = std::ssize(guessed.rows);
  require_memory(8 * static_cast<double>(rows * rows * (std::ssize(data.views()) + 10)),
                 "learning from unlabelled rows");
  const Guesser guesser(data, guessed.rows, labelled);
  const Matrix chances = guesser.chances();
  guessed.labels = labels.take_rows(guessed.rows);
  guessed.confidence.setOnes(rows);
  for (Index at = labelled; at < rows; ++at) {
    constexpr double kSurest = 0.999;
    guessed.confidence(at) =
        std::min(kSurest, chances.row(at - labelled).maxCoeff(&guessed.labels.codes[at]));
  }
  guessed.weights = guessed.confidence.array().cube();
  if (data.supervision.weights.size() > 0) {
    guessed.weights.array() *= data.supervision.weights(guessed.rows).array();
  }
  Vector given = Vector::Zero(labels.class_count());
  Vector all = given;
  for (Index at = 0; at < rows; ++at) {
    all(guessed.labels.codes[at]) += guessed.weights(at);
    given(guessed.labels.codes[at]) += at < labelled ? guessed.weights(at) : 0;
  }
  guessed.weights.array() *= Vector(given.cwiseQuotient(all))(guessed.labels.codes).array();
  guessed.weights /= guessed.weights.mean();
  return guessed;
}

}  // namespace viewfold
