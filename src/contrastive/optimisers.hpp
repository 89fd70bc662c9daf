#pragma once

#include "contrastive/objective.hpp"

namespace viewfold {

/// L-BFGS from `weights`, which it updates, until a step moves the loss by less than `tolerance`.
Summary minimise(const Objective& objective, Matrix& weights, Index max_iter, double tolerance);

/// Adam (Kingma and Ba 2015) with its usual decay rates.
class Adam {
 public:
  enum class Scaling : bool {
    per_entry,  ///< the published rule: each entry moves by about `rate`
    whole       ///< the whole matrix moves by about `rate`, whatever basis it is written in
  };

  explicit Adam(Scaling scaling) : scaling_(scaling) {}

  void step(Matrix& parameters, const Matrix& gradient, double rate);

 private:
  Scaling scaling_;
  Matrix first_moment_;
  Matrix second_moment_;
  double steps_ = 0;
};

}  // namespace viewfold
