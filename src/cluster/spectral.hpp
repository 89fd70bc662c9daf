#pragma once

#include "graph/affinity.hpp"
#include "linalg/factor.hpp"
#include "viewfold/cluster.hpp"

// What the clusterers share.
namespace viewfold {

/// The `count` lowest eigenpairs of a normalised Laplacian, or of a mean of several.
Eigenpairs laplacian_eigenpairs(const Graph& laplacian, Index count, double tolerance);

/// A row of zeros stays so.
Matrix on_unit_sphere(Matrix rows);

Matrix joined_columns(const std::vector<Matrix>& parts);

/// Borrows the numbers.
ScaledView rows_of_matrix(const Matrix& matrix);

/// The rows on at most `count` of their leading right singular vectors. For a large matrix these
/// are approximate, and cost a few products with it.
Matrix leading_scores(const ScaledView& rows, Index count);

/// The same clusters, numbered by falling size and then by their first rows.
Partition by_falling_size(Partition labels);

/// A column per cluster, of length 1 and constant on its rows.
SparseMatrix scaled_indicator(const std::vector<Partition>& partitions, Index clusters);

}  // namespace viewfold
