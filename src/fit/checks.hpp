#pragma once

#include "training/training_set.hpp"
#include "viewfold/fit.hpp"

// What every fit asks of its input, before any arithmetic.
namespace viewfold {

/// Every view is present and named once, and all fields agree on the number of rows.
void check_shapes(const Dataset& data);

/// There are enough rows, views and classes for the method.
void check_suits(const MethodInfo& method, const TrainingSet& data);

}  // namespace viewfold
