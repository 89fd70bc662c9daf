#pragma once

#include <string_view>

#include "cluster/spectral.hpp"
#include "training/training_set.hpp"

// For the methods that update an embedding and the clusters in turn.
namespace viewfold {

inline constexpr double kOneStepTolerance = 1e-6;

/// The views after their steps, centred. Refuses, in the name of `clusterer`, too many to hold.
TrainingSet unscaled_views(const Views& views, const ClusterOptions& options,
                           std::string_view clusterer);

/// Rows with these inner products, in as few columns as their rank.
Matrix rows_with_products(Matrix products);

/// Whether the view is so wide that `rows_with_products` is the cheaper form of it.
bool suits_inner_products(const ScaledView& view);

/// The nearest matrix with orthonormal columns to one that is tall or square.
Matrix nearest_orthonormal(const Matrix& tall);

/// `from`, rotated to lie nearest to `towards` (orthogonal Procrustes).
Matrix turned_towards(const Matrix& from, const Matrix& towards);

/// The clusters Z, and F = Z (Z^T Z)^-1/2.
class Indicator {
 public:
  /// Starts from k-means on the embedding's rows at unit length.
  Indicator(const Matrix& embedding, Index seed);

  [[nodiscard]] const Matrix& scaled() const { return scaled_; }

  /// Moves each row to the cluster that most raises tr(F^T scores), as if no other row moved. The
  /// last row of a cluster stays.
  void sweep(const Matrix& scores);

  /// Records the objective. Returns whether it has settled.
  bool settles_at(double objective);

  [[nodiscard]] const Clusters& result() const { return result_; }

 private:
  void rescale();

  Clusters result_;
  Vector sizes_;
  Matrix scaled_;
};

}  // namespace viewfold
