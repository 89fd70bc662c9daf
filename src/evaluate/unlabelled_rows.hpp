#pragma once

#include <vector>

#include "viewfold/evaluate.hpp"

// The rows that a split trains on without labels. None is a test row, or in the group of one.
namespace viewfold {

/// Renumbers splits of the labelled rows as splits of all, which also train on the others.
void add_unlabelled(std::vector<Split>& splits, const Dataset& data);

/// `number` counts the splits from 1.
void test_only_labelled(Split& split, std::size_t number, const Labels& labels);

/// Sets Split::unlabelled as EvaluateOptions::unlabelled says.
void offer_spare_rows(std::vector<Split>& splits, const Dataset& data,
                      const EvaluateOptions& options);

}  // namespace viewfold
