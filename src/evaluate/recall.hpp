#pragma once

#include <span>

#include "viewfold/matrix.hpp"

namespace viewfold {

/// Row i holds, for each k of `ks`, how often sample i in one view has itself in another view among
/// its k nearest by cosine, over the ordered pairs of views. A tie counts as it would on average
/// if broken at random, so a collapsed embedding scores the chance level.
Matrix cross_view_hits(std::span<const Matrix> views, std::span<const Index> ks);

}  // namespace viewfold
