#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "heads/head_moments.hpp"
#include "training/method.hpp"

namespace viewfold {

/// Something for the fused embedding, and then, unless they are left out, for each view's.
template <class T>
using Parts = std::vector<T>;

/// An embedding that was learned without some rows, and those rows in it.
struct HeadFold {
  Parts<HeadMoments> train;
  Parts<Matrix> test;
};

/// The training rows that may be held out.
struct HeadSample {
  HeadTargets targets;  ///< per candidate row
  /// Candidates in the order to take them, at least `most`, with the groups whole.
  std::function<std::vector<Index>(Index most)> draw;
  std::function<Parts<Matrix>(const std::vector<Index>& rows)> embed;
  /// Set where the embedding overfits its rows, and so must be learned again without the rows.
  /// Gives nothing if it cannot be.
  std::function<std::optional<HeadFold>(const std::vector<Index>& rows)> refit;
};

struct TrainedHead {
  Head head;
  HeldOut held_out;
};

/// Solves a head for each part, with the shrinkage, unless it is given, and the gain that do best
/// in cross-validation. `data` gives the classes and the supervision.
TrainedHead train_head(const TrainingSet& data, const Parts<HeadMoments>& moments,
                       const HeadSample& sample, std::optional<double> shrinkage = {});

/// The same on an embedding that is simply given, with a row for each row of `data`.
Head train_head(const TrainingSet& data, const Parts<Matrix>& embedded,
                std::optional<double> shrinkage);

}  // namespace viewfold
