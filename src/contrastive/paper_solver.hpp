#pragma once

#include "contrastive/heads.hpp"
#include "training/method.hpp"

namespace viewfold {

/// The paper's objective on embeddings Y_m and free n x n matrices W_m, with its gradients.
struct PaperLoss {
  PaperLoss(const std::vector<Matrix>& y, const std::vector<Matrix>& w,
            const MfedchOptions& options);

  double value = 0;
  std::vector<Matrix> y_gradient;
  std::vector<Matrix> w_gradient;
};

/// Algorithm 1 of the paper. A fit that collapses is an error.
Solution solve_as_in_paper(TrainingSet& data, const MfedchOptions& options);

}  // namespace viewfold
