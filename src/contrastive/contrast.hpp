#pragma once

#include <cstdint>
#include <vector>

#include "viewfold/matrix.hpp"

namespace viewfold {

/// One softmax term against keys that carry no gradient. With s_ik = anchor_i . key_k / tau it is
///   weight * mean_i [ log sum over (shared keys and extra_i) of exp s - log sum over positives_i
///   ].
/// An anchor with no positives adds nothing.
struct Contrast {
  double weight = 1;
  Matrix keys;
  Index shared = 0;  ///< the leading keys, which every anchor meets unless they are of its group
  std::vector<std::int32_t> anchor_groups;
  std::vector<std::int32_t> key_groups;
  std::vector<std::vector<Index>> positives;
  std::vector<std::vector<Index>> extra;  ///< empty, or a list per anchor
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
