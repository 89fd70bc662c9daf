#pragma once

#include "permutation/shuffles.hpp"
#include "training/training_set.hpp"

// The two forms of the test. `nuisance` are orthonormal columns that span the centred covariates,
// which the views are free of already. A permutation brings some of that span back, so it is taken
// out again each time, as Freedman and Lane do for regression. The p-values are not yet monotone.
namespace viewfold {

/// On Wilks' lambda, for two views whose ranks fit in the rows.
PermutationTest wilks_test(TrainingSet& data, const Matrix& nuisance, const Shuffles& shuffles);

/// On the RV coefficients of the views, whitened as shrunk CCA does.
PermutationTest shrunk_test(TrainingSet& data, const Matrix& nuisance, const Shuffles& shuffles,
                            std::optional<double> shrinkage);

/// Orthonormal columns that span those of `matrix`.
Matrix span_of(const Matrix& matrix);

}  // namespace viewfold
