#pragma once

// What the variables of a .mat or .npz file are for, told from their shapes and then their names.

#include <set>
#include <string>
#include <vector>

#include "io/data_file.hpp"

namespace viewfold::io {

using VariableList = std::vector<const Variable*>;

/// Those named `name`: one variable, or all that a cell array holds.
VariableList find_variables(const Variables& variables, std::string_view name);

std::string describe(const VariableList& variables);

/// "view2" for the second of a cell array; otherwise the variable's name.
std::string view_name_of(const Variable& variable);

struct ViewSearch {
  const Variables& variables;
  const std::set<const Variable*>& claimed;  ///< as labels, groups or splits
  const Model* model;                        ///< null unless the views are for it
  Spelling spelling;
};

/// The views that `picks` names or, without any, those that the file plainly holds.
VariableList choose_views(const ViewSearch& search, const std::vector<std::string>& picks);

/// The lengths of the lists that look like labels; only of those named so, if any are or if
/// `strict`.
std::set<Index> label_lengths(const Variables& variables, bool strict);

/// Those that could be the labels of `samples` samples. Copies count once.
VariableList label_candidates(const VariableList& unused, Index samples);

/// These return null where the file has none.
const Variable* find_splits(const VariableList& unused, Index samples);
const Variable* find_sample_names(const Variables& variables, Index samples);

/// Whether it describes the samples and is no view: text, labels or splits.
bool is_annotation(const Variable& variable);

/// With a row per sample, if either side fits.
Matrix by_sample(const Variable& variable, Index samples);

bool is_one_hot(const Matrix& rows);

bool same_contents(const Variable& first, const Variable& second);

}  // namespace viewfold::io
