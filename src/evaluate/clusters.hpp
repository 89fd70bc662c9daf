#pragma once

#include <vector>

#include "evaluate/scoring.hpp"
#include "viewfold/cluster.hpp"

// Clusterers are judged as classifiers are: fitted on the training rows, here without their labels,
// and scored on the clusters that they assign the test rows to.
namespace viewfold {

bool is_clusterer(const Candidate& candidate);

/// The options of a method or of a clusterer.
const MethodInfo& candidate_info(std::string_view name);

/// The test rows' clusters. There are as many as training classes, unless the settings say.
Partition assign_test_rows(const Candidate& clusterer, const Fold& fold);

std::vector<Figure> cluster_figures(const Partition& clusters, const Labels& test);

}  // namespace viewfold
