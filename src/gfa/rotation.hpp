#pragma once

#include <vector>

#include "gfa/view_posterior.hpp"

namespace viewfold {

/// An R for which the factors f R^-T and the weights W R raise the evidence bound. They leave the
/// fit to the data as it is, and plain updates would take thousands of sweeps to find them (Klami,
/// Virtanen, Leppäaho and Kaski 2015). `moments` is E[f^T f] over `rows` rows.
Matrix best_rotation(const Matrix& moments, double rows, const std::vector<ViewPosterior>& views);

}  // namespace viewfold
