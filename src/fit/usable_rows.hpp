#pragma once

#include <string>
#include <vector>

#include "viewfold/fit.hpp"

// The rows that a fit can use, and what it says of the rest.
namespace viewfold {

class TrainingSet;

/// The data without its rows of weight 0.
Dataset with_weight(const Dataset& data);

/// Without its empty rows too. Labels that no row has become none.
Dataset usable_rows(const Dataset& data);

/// Without its unlabelled rows.
Dataset labelled_part(const Dataset& data);

/// The fewest rows that any view has in common with its best partner.
Index paired_rows(const Views& views);

/// Refuses views with too few of those, if only they can tie the views together.
void check_paired(const MethodInfo& method, const Views& views, Index paired);

/// Empty if nothing is missing.
std::vector<Missing> missing_by_view(TrainingSet& data);

std::vector<std::string> empty_column_warnings(TrainingSet& data);

}  // namespace viewfold
