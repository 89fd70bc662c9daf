#include "cluster/ensemble.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "cluster/scores.hpp"
#include "data/dense.hpp"
#include "data/preprocess.hpp"
#include "graph/kmeans.hpp"

namespace viewfold {
namespace {

constexpr Index kViewNeighbours = 15;
constexpr Index kJoinedNeighbours = 10;
constexpr double kJoinedWeight = 0.4;

Index axes_for(Index clusters) { return (2 * clusters) + 10; }

Graph neighbour_graph(const Matrix& rows, Index k) {
  return adaptive_graph(rows_of_matrix(rows), std::min(k, std::max<Index>(rows.rows() / 3, 1)));
}

Matrix principal_scores(const Matrix& rows, Index count) {
  return leading_scores(rows_of_matrix(rows), count);
}

Graph mean_graph(const ViewScores& views) {
  std::vector<Graph> graphs(views.size());
  parallel_for(std::ssize(views),
               [&](Index m) { graphs[m] = neighbour_graph(views[m], kViewNeighbours); });
  Graph sum = graphs.front();
  for (std::size_t m = 1; m < graphs.size(); ++m) {
    sum = graph_sum(sum, graphs[m]);
  }
  return scaled(std::move(sum), 1 / static_cast<double>(graphs.size()));
}

/// The leading axes of the joined views once each is partly whitened, which favours what they
/// share.
Matrix shared_scores(const ViewScores& views, Index clusters) {
  constexpr double kWhitening = 0.7;
  ViewScores whitened;
  for (const Matrix& view : views) {
    const Matrix scores = principal_scores(view, axes_for(clusters));
    const Eigen::ArrayXd lengths = column_sums<double>(scores.cwiseAbs2()).cwiseSqrt().transpose();
    const double first = std::max(lengths(0), 1e-150);
    const Vector factors = (lengths / first).max(1e-6).pow(-kWhitening) / first;
    whitened.emplace_back(scores * factors.asDiagonal());
  }
  return softly_normalised(principal_scores(joined_columns(whitened), clusters + 2));
}

/// Distances spread more in few dimensions, so such a view would choose the neighbours alone.
Matrix joined_by_dimension(ViewScores views) {
  for (Matrix& view : views) {
    view *= std::pow(effective_dimension(view), 0.25);
  }
  return joined_columns(views);
}

std::vector<Index> ensemble_rows(Index rows, Index clusters, Index seed) {
  return Random(seed).sample(rows, std::max({Index{2000}, rows / 2, 30 * clusters}));
}

}  // namespace

Ensemble::Ensemble(const Views& views, Index clusters, const ClusterOptions& options)
    : clusters_(clusters),
      seed_(options.seed),
      rows_(ensemble_rows(views.front().rows(), clusters, seed_)) {
  TrainingSet data(views, {}, {.steps = steps_for(options.preprocess, views)});
  const auto own = [&](const Matrix& all) -> Matrix { return all(rows_, Eigen::all); };
  std::vector<Matrix> joined;
  for (const bool tempered : {false, true}) {
    ViewScores scores = tempered ? tempered_scores(views, data) : plain_scores(data);
    if (!tempered) {
      linear_.push_back(principal_scores(own(joined_columns(scores)), axes_for(clusters)));
    }
    for (Matrix& view : scores) {
      view = softly_normalised(std::move(view));
    }
    joined.push_back(
        softly_normalised(tempered ? principal_scores(joined_columns(scores), axes_for(clusters))
                                   : joined_by_dimension(scores)));
    joined_.push_back(neighbour_graph(own(joined.back()), kJoinedNeighbours));
    std::ranges::transform(scores, scores.begin(), own);
    by_view_.push_back(mean_graph(scores));
    linear_.push_back(shared_scores(scores, clusters));
  }
  points_ = joined_columns(joined);
}

std::vector<Partition> Ensemble::partitions() const {
  // A few tight rows can take an eigenvector for themselves, so some embeddings have spare ones.
  const Index with_spare =
      std::min(clusters_ + std::clamp<Index>(clusters_ / 3, 1, 10), std::ssize(rows_));
  // Many eigenvectors are costly, and the last ones are no better parted from the rest than this.
  const double tolerance = (clusters_ > kManyClusters ? 5 : 1) * kLooseTolerance;
  const std::array graphs{&joined_.front(), &joined_.back(), &by_view_.front(), &by_view_.back()};
  std::vector<Matrix> embeddings(2 * graphs.size());
  parallel_for(std::ssize(graphs), [&](Index at) {
    const Matrix vectors =
        laplacian_eigenpairs(normalised_laplacian(*graphs.at(at)), with_spare, tolerance).vectors;
    embeddings[2 * at] = on_unit_sphere(vectors.leftCols(clusters_));
    embeddings[(2 * at) + 1] = on_unit_sphere(vectors);
  });
  embeddings.insert(embeddings.end(), linear_.begin(), linear_.end());
  const Index starts = clusters_ > kManyClusters ? 1 : 3;
  std::vector<Partition> found(starts * embeddings.size());
  parallel_for(std::ssize(found), [&](Index at) {
    const Index seed = (seed_ % (Index{1} << 48) * std::ssize(found)) + at;
    found[at] = k_means(embeddings[at / starts], clusters_, seed, 1, kLloydRounds).cluster_of;
  });
  return found;
}

Partition Ensemble::extended(const Partition& own) const {
  const Index voters = std::clamp<Index>(std::ssize(rows_) / (8 * clusters_), 5, 25);
  const std::vector<Index> others = all_but(rows_, points_.rows());
  Matrix members = Matrix::Zero(std::ssize(rows_), clusters_);
  Partition all(points_.rows());
  for (Index at = 0; at < members.rows(); ++at) {
    members(at, own[at]) = 1;
    all[rows_[at]] = own[at];
  }
  const Matrix votes =
      product(adaptive_weights(nearest(Matrix(points_(others, Eigen::all)),
                                       Matrix(points_(rows_, Eigen::all)), voters + 1)),
              members);
  for (Index at = 0; at < votes.rows(); ++at) {
    votes.row(at).maxCoeff(&all[others[at]]);
  }
  return all;
}

Graph Ensemble::joined_graph() const { return graph_sum(joined_.front(), joined_.back()); }

Graph Ensemble::whole_graph() const {
  return graph_sum(graph_sum(by_view_.front(), by_view_.back()), joined_graph(), kJoinedWeight);
}

}  // namespace viewfold
