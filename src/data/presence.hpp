#pragma once

#include <functional>
#include <span>
#include <vector>

#include "viewfold/view.hpp"

// Which rows have which views. In an embedding, a row that lacks the view is NaN.
namespace viewfold {

/// A row per sample and a column per view, 1 where it has the view and else 0. Empty if no row
/// lacks a view that is given.
Matrix presence_of(const Views& views);
Matrix presence_of(std::span<const Matrix> embeddings);

/// The rows that have both views.
std::vector<Index> rows_with(const Matrix& presence, Index first, Index second);

/// Per row, 1 / sqrt(the summed shares of its views), or 0 if it has none. A sum over independent
/// views then has the same variance in every row.
Vector share_factors(const Matrix& presence, const Vector& shares);

/// Sets the rows of `embedding` that lack view m to `value`.
void set_absent(Matrix& embedding, const Matrix& presence, Index m, double value);

/// Each row's part in the mean of `terms` over all rows and the pairs of views that they have.
/// `terms` gives a row for each of the rows that have the pair. Nothing is returned if no two rows
/// share a pair.
Matrix mean_over_pairs(
    const Matrix& presence,
    const std::function<Matrix(const std::vector<Index>& rows, Index first, Index second)>& terms);

}  // namespace viewfold
