#pragma once

#include <span>

#include "viewfold/matrix.hpp"

namespace viewfold {

/// Per row and component, the product of two views' standardised scores, averaged over the pairs
/// of views. A column's mean is that component's correlation; a constant score counts as 0.
Matrix correlation_terms(std::span<const Matrix> views);

}  // namespace viewfold
