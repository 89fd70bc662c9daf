#pragma once

#include <optional>
#include <vector>

#include "spectral/row_space.hpp"

namespace viewfold {

/// The oracle-approximating shrinkage (Chen, Wiesel, Eldar and Hero 2010) for a scatter matrix of
/// `samples` rows in `features` dimensions. It may be given in any basis that spans it.
double oas_shrinkage(ConstBlock scatter, double samples, double features);

/// Replaces B by (1 - s) B + s (tr B / features) I and returns s. If not given, s is 0 for a
/// `textbook` view and is estimated for any other.
/// `total` is the trace of the data's own scatter, which stands in if B is zero.
double shrink(Block scatter, std::optional<double> given, bool textbook, double samples,
              double features, double total);

/// Shrinks each view's constraint, and returns the values used. Refuses a shrinkage of 0 where it
/// would let two views agree perfectly whatever they hold.
std::vector<double> shrink_constraints(const RowSpace& space, std::vector<Matrix>& constraints,
                                       const PerView& shrinkage);

/// The Cholesky factor of a shrunk constraint; an error that asks for shrinkage if it has none.
Matrix constraint_factor(Matrix constraint);

}  // namespace viewfold
