#pragma once

#include "spectral/row_space.hpp"

namespace viewfold {

/// The geodesic A(t) = S^-1 #_t D between two positive definite matrices (Zadeh, Hosseini and Sra
/// 2016). One decomposition serves every t.
class Geodesic {
 public:
  Geodesic(Matrix similar, const Matrix& dissimilar);

  /// Q with Q Q^T = A(t).
  [[nodiscard]] Matrix factor(double t) const;

 private:
  Matrix basis_;
  Vector values_;
};

/// The geodesic between `similar` + r I and `dissimilar` + r I, where r is `prior` times
/// `mean_variance`.
Geodesic regularised_geodesic(Matrix similar, Matrix dissimilar, double prior,
                              double mean_variance);

/// The metric A(t) as projections, rotated onto the principal axes of the fused training embedding.
/// Those, and not the leading eigenvectors of A, are the directions worth keeping. Where the
/// default is to keep only some, the class means come first, which leaves the nearest mean as it
/// is.
Solution geodesic_solution(const RowSpace& space, const Geodesic& geodesic, double t,
                           std::optional<Index> n_components);

/// C, for which tr(P^T C P) measures how far apart the views put the rows that a graph L joins.
/// `own` gives X_m^T diag(L 1) X_m, and `shared` is X^T L X.
Matrix disagreement(const RowSpace& space, const RowSpace::DiagonalBlock& own,
                    const Matrix& shared);

inline constexpr std::string_view kMetricComponentsHelp =
    "the summed ranks of the views; for wide views at most what makes 2.5 million weights, but at "
    "least classes - 1, and 10 to 128 by the rows";

/// The square matrices over the row space that these methods hold at once.
inline constexpr double kGeodesicSquares = 13;

void add_geodesic_position(OptionTable& table, double& t);
void add_prior(OptionTable& table, double& prior);
void add_alignment_weight(OptionTable& table, double& alpha);

}  // namespace viewfold
