#pragma once

// Everything in viewfold::viewfold. Data files are in <viewfold/io.hpp> and viewfold::io.
#include "viewfold/correlations.hpp"
#include "viewfold/distributed.hpp"
#include "viewfold/error.hpp"
#include "viewfold/evaluate.hpp"
#include "viewfold/fit.hpp"
#include "viewfold/methods/dclmp.hpp"
#include "viewfold/methods/gfa.hpp"
#include "viewfold/methods/mfedch.hpp"
#include "viewfold/methods/multikernel.hpp"
#include "viewfold/methods/supervised.hpp"
#include "viewfold/methods/unsupervised.hpp"
#include "viewfold/methods/yardsticks.hpp"
#include "viewfold/partial.hpp"
#include "viewfold/permutation_test.hpp"
#include "viewfold/retrieval.hpp"
#include "viewfold/tune.hpp"
