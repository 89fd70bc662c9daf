#pragma once

#include <string>
#include <vector>

#include "base/random.hpp"
#include "viewfold/error.hpp"
#include "viewfold/evaluate.hpp"

namespace viewfold {

inline Matrix noise(Index rows, Index cols, Random& random) {
  Matrix result(rows, cols);
  for (Index at = 0; at < result.size(); ++at) {
    result.data()[at] = random.uniform() + random.uniform() - 1;
  }
  return result;
}

/// Two views of six columns, with rows scattered by `spread` around a centre per class.
inline Dataset blobs(Index classes, Index per_class, double spread = 1, Index seed = 0) {
  Random random(seed);
  Dataset data;
  std::vector<double> labels(classes * per_class);
  for (const char* name : {"left", "right"}) {
    const Matrix centres = noise(classes, 6, random);
    Matrix rows = spread * noise(classes * per_class, 6, random);
    for (Index row = 0; row < rows.rows(); ++row) {
      rows.row(row) += centres.row(row % classes);
      labels[row] = static_cast<double>(row % classes);
    }
    data.views.emplace_back(std::move(rows), name);
  }
  data.labels = Labels::from_numbers(labels);
  return data;
}

/// The message of the InputError that `action` throws.
template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "not refused";
}

}  // namespace viewfold
