#pragma once

#include <cstdint>
#include <vector>

#include "viewfold/matrix.hpp"

namespace viewfold {

/// One softmax term against keys that carry no gradient. With s_ik = anchor_i . key_k / tau it is
///   weight * mean_i [logsumexp(s_ik: k shared or in extra_i) - logsumexp(s_ik: k in positives_i)].
/// An anchor with no positives adds nothing.
struct Contrast {
  double weight = 1;
  Matrix keys;       ///< a row each
  Index shared = 0;  ///< the leading keys, negatives of every anchor outside their group
  std::vector<std::int32_t> anchor_groups;    ///< empty, or one per anchor
  std::vector<std::int32_t> key_groups;       ///< empty, or one per shared key
  std::vector<std::vector<Index>> positives;  ///< per anchor, rows of `keys`
  std::vector<std::vector<Index>> extra;      ///< empty, or per anchor its further keys
};

/// Adds the term's gradient, and returns its value. T is the precision of the shared keys' part.
template <class T = double>
double add_contrast(const Contrast& term, const Matrix& anchors, double temperature,
                    Matrix& gradient);

/// -weight * mean_i cos(anchor_i predictor, target_i), for targets of unit length. Adds its
/// gradients, and returns its value.
double add_prediction(const Matrix& anchors, const Matrix& predictor, const Matrix& targets,
                      double weight, Matrix& gradient, Block predictor_gradient);

}  // namespace viewfold
