#pragma once

#include "linalg/factor.hpp"
#include "spectral/row_space.hpp"

namespace viewfold {

/// Maximise tr(P^T A P) subject to P^T B P = n V I, so that each view's scores have about unit
/// variance under the constraint. Most closed-form methods are this problem with their own blocks.
struct Eigenproblem {
  RowSpace::DiagonalBlock diagonal;  ///< A[m, m]; null for zero
  RowSpace::CrossBlock cross;        ///< A[m, v] for m < v
  /// In place of those two, an F of few rows: A = F^T F.
  Matrix factor;
  /// Or one for which A[m, v] = F_m^T F_v between views, and A[m, m] = 0.
  Matrix cross_factor;
  RowSpace::DiagonalBlock constraint;  ///< B[m, m] before shrinkage; null for B = n I
  PerView shrinkage;
  Matrix coupling;             ///< added to B after shrinkage, where B is not block-diagonal
  bool keep_negative = false;  ///< whether directions with a value of zero or less may be returned
};

Solution solve(const RowSpace& space, const Eigenproblem& problem, const Components& components);

/// The leading directions of CCA and their values, from the Gram matrix of the views that lie at
/// `columns` and the Cholesky factor of each one's constraint.
Eigenpairs canonical_pairs(const Matrix& gram, const std::vector<Range>& columns,
                           std::vector<Matrix> factors, Index count);

/// The constraint of CCA: X_m^T X_m.
RowSpace::DiagonalBlock total_scatter(const RowSpace& space);

/// The blocks of a matrix that is already assembled, which must outlive the result.
RowSpace::DiagonalBlock diagonal_of(const RowSpace& space, const Matrix& matrix);
RowSpace::CrossBlock cross_of(const RowSpace& space, const Matrix& matrix);

inline constexpr Index kUsualComponents = 30;
inline constexpr std::string_view kUsualComponentsHelp = "30, or as many as the data allows";
inline constexpr std::string_view kClassComponentsHelp =
    "one less than the number of classes, or as many as the data allows";
inline constexpr std::string_view kLocalClassComponentsHelp =
    "one less than the number of classes but at least 10, or as many as the data allows";

/// For a method that pairs directions across views: at most the smaller rank with two views.
Components paired_components(const RowSpace& space, std::optional<Index> asked,
                             Index preferred = kUsualComponents);

/// For a method whose directions may lie in any one view.
Components joint_components(const RowSpace& space, std::optional<Index> asked);

/// For a method that pairs neighbourhoods within classes, and so is not bound by their number.
Components local_class_components(const RowSpace& space, std::optional<Index> asked);

/// For a method that separates class means: all c - 1 by default.
Components class_components(const TrainingSet& data, std::optional<Index> asked);
Components class_components(const RowSpace& space, std::optional<Index> asked);

}  // namespace viewfold
