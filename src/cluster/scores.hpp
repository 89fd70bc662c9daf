#pragma once

#include <string_view>
#include <vector>

#include "training/training_set.hpp"

// The views as the default clusterer takes them: dense, narrow and complete.
namespace viewfold {

/// Per view, its rows on at most 128 principal axes, with a mean squared length of about 1. Where
/// a row lacks a view, it has the mean of the rows that are nearest in its other views.
using ViewScores = std::vector<Matrix>;

/// Under the usual scaling.
ViewScores plain_scores(TrainingSet& data);

/// With large values and large columns tempered: `tempered_steps`, and then the soft scaling.
ViewScores tempered_scores(const Views& views, TrainingSet& plain);

/// Per view, the step that `plain` has. For a view without one and without negative values, the
/// square root, followed by tf-idf if nearly all are zeros.
std::vector<Step> tempered_steps(TrainingSet& plain);

/// (sum of eigenvalues)^2 / (sum of their squares), of the second moments.
double effective_dimension(const Matrix& rows);

/// In many dimensions a row's length is mostly nuisance, and in few it is a coordinate. This
/// divides each row by the root of its squared length plus (3 / dimension)^2 times the mean one.
Matrix softly_normalised(Matrix rows);

}  // namespace viewfold
