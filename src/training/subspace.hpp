#pragma once

#include <vector>

#include "training/concatenation.hpp"
#include "training/training_set.hpp"

// The matrix-free route, for sparse views with too many rows and columns for a Gram matrix of
// either. It only multiplies the stored entries into a few hundred vectors.
namespace viewfold {

/// The most rows or columns, whichever are fewer, that a sparse view is solved exactly with.
inline constexpr Index kLargestExact = 4000;
inline constexpr Index kSubspaceAxes = 256;

/// Whether the view is sparse, past that limit, and far cheaper to solve in this many dimensions.
bool is_large(const View& view, Index width = kSubspaceAxes, Index largest_exact = kLargestExact);

/// Unscaled columns may differ too much in size for float32, or overflow it.
inline bool suits_float32(const TrainingSet& data) { return data.scaling().scale != Scale::none; }

/// What Scale::automatic is for a large view. How far a sparse column varies says how often it is
/// used, so units are told by the size of its entries instead.
Scale scale_for_large(const View& view, const ColumnStats& stats);

/// Randomised subspace iteration on Z Z^T (Halko, Martinsson and Tropp 2011). The leading principal
/// axes lie nearly in the span of Z^T rows, which is not held, since Z may have millions of
/// columns.
struct Sketch {
  struct Options {
    Index width = 0;
    Index most_passes = 0;
    Index watched = 0;  ///< it ends early once this many variances have settled; 0 for never
  };

  static Sketch of(const Concatenation& all, const Options& options);

  Matrix rows;            ///< with orthonormal columns
  Matrix images;          ///< Z Z^T rows
  double resolution = 0;  ///< variances under this share of the largest are rounding
};

/// C with C^T symmetric C = I, over the eigenvalues above `resolution` times the largest.
Matrix whitener(Matrix symmetric, double resolution);

/// The shrinkage for regression on large views. Its ridge is a tenth of a row's mean square.
double shrinkage_for_large(double rows, double features);

/// Of conjugate gradients. Held-out accuracy no longer moves below it.
inline constexpr double kRidgeTolerance = 0.06;

/// Spans the discriminant directions of the views from `chosen.first` on: the columns of
/// (keep Z^T Z + ridge I)^-1 between^T, where `between` has a row per class.
Matrix ridge_directions(TrainingSet& data, Range chosen, const Matrix& between, double keep,
                        double ridge, double tolerance = kRidgeTolerance);

/// An orthonormal basis of a large view's leading principal axes and, if the training set is
/// `guided`, of its ridge regression on the classes, which draws on the rare columns too.
class Subspace {
 public:
  /// `coordinates` gets the view's rows in the basis.
  Subspace(TrainingSet& data, std::size_t m, Matrix& coordinates);

  /// Weights on the basis as weights on the view's scaled columns.
  [[nodiscard]] Matrix expand(ConstBlock weights) const;

 private:
  // The basis is [Z^T rows_, directions_] mix_.
  ScaledView view_;
  Matrix rows_;
  Matrix directions_;
  Matrix mix_;
};

}  // namespace viewfold
