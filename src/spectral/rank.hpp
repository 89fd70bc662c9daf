#pragma once

#include "data/scaled_view.hpp"

// The rank of a tall view, found on columns brought to equal length so that units do not decide it.
namespace viewfold {

struct ViewRank {
  /// An orthonormal basis of the row space. Empty when that is all the columns.
  Matrix basis;
  /// False when the Gram matrix is too near singular to give the small directions accurately.
  bool well_conditioned = true;
};

/// From Z^T Z, whose products were taken in float32 if `single`.
ViewRank rank_from_gram(ConstBlock gram, bool single);

/// An orthonormal basis of the row space, from a second pass over the rows. It is ordered from
/// large directions to small, so that a Gram matrix taken in it is accurate in every entry.
Matrix graded_basis(const ScaledView& view, ConstBlock gram);

}  // namespace viewfold
