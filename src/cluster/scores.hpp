#pragma once

#include <vector>

#include "training/training_set.hpp"

// The views as the default clusterer takes them: dense, narrow and complete.
namespace viewfold {

/// A matrix per view, with a row per sample.
using ViewScores = std::vector<Matrix>;

/// A row that lacks a view gets the mean of the rows that are nearest in its other views.
ViewScores with_absent_rows_filled(ViewScores scores, TrainingSet& data);

/// Each view under the usual scaling, on at most 128 principal axes, and filled.
ViewScores plain_scores(TrainingSet& data);

/// With large values and large columns tempered: `tempered_steps`, and then the soft scaling.
ViewScores tempered_scores(const Views& views, TrainingSet& plain);

/// Per view, the step that is given. For a view without one and without negative values, the
/// square root, followed by tf-idf if nearly all are zeros.
std::vector<Step> tempered_steps(const Views& views, std::vector<Step> steps);

/// (sum of eigenvalues)^2 / (sum of their squares), of the second moments.
double effective_dimension(const Matrix& rows);

/// In many dimensions a row's length is mostly nuisance, and in few it is a coordinate. This
/// divides each row by the root of its squared length plus (3 / dimension)^2 times the mean one.
Matrix softly_normalised(Matrix rows);

}  // namespace viewfold
